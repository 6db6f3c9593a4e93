// Prints what node-redis makes of each command's reply. Arguments: host, port, RESP version.
const { createClient, RESP_TYPES } = require("redis");

async function copyByChunks(commands, source, target) {
  let { iterator, chunk } = await commands.scanDump(source, 0);
  while (iterator) {
    await commands.loadChunk(target, iterator, chunk);
    ({ iterator, chunk } = await commands.scanDump(source, iterator));
  }
}

async function bloom({ bf }, binary) {
  await bf.reserve("b", 0.001, 1000, { EXPANSION: 4 });
  const added = [
    await bf.add("b", "a"),
    await bf.mAdd("b", ["a", "b"]),
    await bf.insert("fixed", "a", { CAPACITY: 10, ERROR: 0.01, NONSCALING: true }),
  ];
  await copyByChunks(binary.bf, "b", "b2");
  const info = await bf.info("b2");
  const found = [await bf.exists("b2", "b"), await bf.mExists("b2", ["a", "c"])];
  return [...added, ...found, await bf.card("b2"), info.Capacity, info["Expansion rate"]];
}

async function cuckoo({ cf }, binary) {
  await cf.reserve("c", 1000, { BUCKETSIZE: 4, MAXITERATIONS: 10, EXPANSION: 1 });
  const changed = [
    await cf.add("c", "a"),
    await cf.addNX("c", "a"),
    await cf.insert("c", ["a", "b"], { NOCREATE: true }),
    await cf.insertNX("c", ["b", "c"], { CAPACITY: 100 }),
    await cf.del("c", "c"),
  ];
  await copyByChunks(binary.cf, "c", "c2");
  const deleted = (await cf.info("c2"))["Number of items deleted"];
  return [...changed, await cf.exists("c2", "b"), await cf.count("c2", "a"), deleted];
}

async function sketch({ cms }) {
  await cms.initByProb("s", 0.01, 0.01);
  await cms.initByDim("sum", 200, 7);
  const counts = await cms.incrBy("s", [
    { item: "x", incrementBy: 5 },
    { item: "y", incrementBy: 3 },
  ]);
  await cms.merge("sum", [{ name: "s", weight: 2 }]);
  return [counts, await cms.query("sum", ["x", "z"]), (await cms.info("sum")).count];
}

async function main(host, port, protocol) {
  const client = await createClient({ socket: { host, port: +port }, RESP: +protocol }).connect();
  const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
  const bf = await bloom(client, binary);
  const cf = await cuckoo(client, binary);
  console.log(JSON.stringify({ bf, cf, cms: await sketch(client) }));
  await client.close();
}

main(...process.argv.slice(2));
