import java.io.*;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;
import org.apache.cassandra.db.*;
import org.apache.cassandra.db.marshal.*;
import org.apache.cassandra.dht.Murmur3Partitioner;
import org.apache.cassandra.io.util.*;
import org.apache.cassandra.utils.IFilter;

/** Cassandra's own key and filter classes, without a server. Releases differ in three calls. */
abstract class CassandraPeer extends Peer {
    abstract IFilter create(String variant, long capacity, double rate);

    abstract void serialize(IFilter filter, DataOutputBuffer out) throws IOException;

    abstract IFilter deserialize(DataInputBuffer in, String variant) throws IOException;

    private static DecoratedKey partitionKey(String type, String key) {
        ByteBuffer bytes = switch (type) {
            case "int32" -> Int32Type.instance.fromString(key);
            case "int64" -> LongType.instance.fromString(key);
            case "hex" -> BytesType.instance.fromString(key);
            default -> UTF8Type.instance.fromString(key);
        };
        return Murmur3Partitioner.instance.decorateKey(bytes);
    }

    void write(OutputStream out, String type, List<String> keys, String variant, long capacity,
               double rate) throws IOException {
        IFilter filter = create(variant, capacity, rate);
        keys.forEach(key -> filter.add(partitionKey(type, key)));
        // Growing the buffer would need internals that Java 17 has closed.
        DataOutputBuffer buffer = new DataOutputBuffer(1 << 20);
        serialize(filter, buffer);
        out.write(buffer.toByteArray());
    }

    Predicate<String> read(InputStream in, String type, String variant) throws IOException {
        IFilter filter = deserialize(new DataInputBuffer(in.readAllBytes()), variant);
        return key -> filter.isPresent(partitionKey(type, key));
    }
}
