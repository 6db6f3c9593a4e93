//! The peers of `scalable`, `counting`, `window` and `count-min`: kinds PEER KEYS RATE [CAPACITY]

mod measure;

use bloom::ASMS;
use fastbloom_rs::Membership;
use foldhash::fast::FixedState;
use measure::measure;
use std::hash::BuildHasher;

/// A window as people write it by hand: two plain filters that take turns.
struct Rotating {
    filters: [fastbloom::BloomFilter<FixedState>; 2],
    capacity: usize,
    added: usize,
}

impl Rotating {
    fn new(capacity: usize, rate: f64) -> Self {
        let filters = [(); 2].map(|()| {
            fastbloom::BloomFilter::with_false_pos(rate / 2.0)
                .hasher(FixedState::default())
                .expected_items(capacity)
        });
        Self {
            filters,
            capacity,
            added: 0,
        }
    }

    fn add(&mut self, key: u64) {
        self.filters[0].insert(&key);
        self.added += 1;
        if self.added == self.capacity {
            self.filters.swap(0, 1);
            self.filters[0].clear();
            self.added = 0;
        }
    }

    fn contains(&self, key: u64) -> bool {
        let hash = self.filters[0].source_hash(&key);
        self.filters.iter().any(|filter| filter.contains_hash(hash))
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let total: usize = arguments[2].parse().expect("KEYS");
    let rate: f64 = arguments[3].parse().expect("RATE");
    let capacity = arguments
        .get(4)
        .map_or(total, |text| text.parse().expect("CAPACITY"));
    let bound = (rate * total as f64) as u32;
    let hash = |key: u64| FixedState::default().hash_one(key);

    match arguments[1].as_str() {
        "growable-bloom-filter" => measure(
            total,
            || growable_bloom_filter::GrowableBloom::new(rate, capacity),
            |filter, key| _ = filter.insert(key),
            |filter, key| filter.contains(key),
        ),
        "fastbloom-rs" => measure(
            total,
            || {
                fastbloom_rs::FilterBuilder::new(capacity as u64, rate)
                    .build_counting_bloom_filter()
            },
            |filter, key| filter.add(&key.to_le_bytes()),
            |filter, key| filter.contains(&key.to_le_bytes()),
        ),
        "bloom" => measure(
            total,
            || {
                let [first, second] = [1, 2].map(FixedState::with_seed);
                bloom::CountingBloomFilter::with_rate_and_hashers(
                    4,
                    rate as f32,
                    capacity as u32,
                    first,
                    second,
                )
            },
            |filter, key| _ = filter.insert(&key),
            |filter, key| filter.contains(&key),
        ),
        "fastbloom" => measure(
            total,
            || Rotating::new(capacity, rate),
            Rotating::add,
            Rotating::contains,
        ),
        // It sizes as 2 / error by log2(1 / (1 - confidence)): these give our width and five rows.
        "cmsketch" => measure(
            total,
            || cmsketch::CMSketchU32::new(rate * 2.0 / std::f64::consts::E, 0.95),
            |sketch, key| sketch.inc(hash(key)),
            |sketch, key| sketch.estimate(hash(key)) > bound,
        ),
        "count-min-sketch" => measure(
            total,
            || count_min_sketch::CountMinSketch32::<u64>::new(total, 0.95, bound.into()).unwrap(),
            |sketch, key| sketch.increment(&key),
            |sketch, key| sketch.estimate(&key) > bound,
        ),
        other => panic!("unknown peer {other}"),
    }
}
