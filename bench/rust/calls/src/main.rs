//! fastbloom's side of bench/programs/calls.c, with the same arguments and output. It gets foldhash,
//! which is faster than its default hasher.
use fastbloom::{AtomicBloomFilter, BloomFilter};
use foldhash::fast::RandomState;
use std::{collections::BTreeMap, env, hint::black_box, thread, time::Instant};

fn main() {
    let numbers: Vec<usize> = env::args().skip(1).map(|n| n.parse().unwrap()).collect();
    let (count, rounds) = (numbers[0], numbers[1]);
    let mut filter = BloomFilter::with_false_pos(0.01)
        .hasher(RandomState::default())
        .expected_items(count);
    let shared = AtomicBloomFilter::with_false_pos(0.01)
        .hasher(RandomState::default())
        .expected_items(count);

    let mut times: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    let mut time = |name, step: &mut dyn FnMut()| {
        let start = Instant::now();
        step();
        let each = start.elapsed().as_nanos() as f64 / count as f64;
        times.entry(name).or_default().push(each);
    };
    let mut false_positives = 0;
    for _ in 0..rounds {
        let keys: Vec<u64> = (0..2 * count).map(|_| fastrand::u64(..)).collect();
        let (members, strangers) = keys.split_at(count);
        filter.clear();
        shared.clear();
        time("add", &mut || filter.insert_all(members));
        let hits = |keys: &[u64]| black_box(keys.iter().filter(|key| filter.contains(key)).count());
        time("present", &mut || assert_eq!(hits(members), count));
        time("absent", &mut || false_positives += hits(strangers));
        time("shared", &mut || {
            let (first, second) = members.split_at(count / 2);
            thread::scope(|scope| {
                scope.spawn(|| shared.insert_all(second));
                shared.insert_all(first);
            })
        });
    }
    for (name, mut samples) in times {
        samples.sort_by(f64::total_cmp);
        println!("fastbloom/{name} {}", samples[rounds / 2]);
    }
    let rate = false_positives as f64 / (count * rounds) as f64;
    println!("fastbloom/absent/rate {rate}");
    println!("fastbloom/bits {}", filter.num_bits() as f64 / count as f64);
}
