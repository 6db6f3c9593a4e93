//! The peers of `cuckoo` and `static`: tables PEER KEYS

#[path = "../../kinds/src/measure.rs"]
mod measure;

use foldhash::fast::{FixedState, FoldHasher};
use measure::measure;
use std::cell::Cell;
use std::hash::{BuildHasher, Hasher};
use xorf::Filter;

/// cuckoofilter makes its hasher with `default`, and SipHash would be most of its time.
struct Fast(FoldHasher<'static>);

impl Default for Fast {
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for Fast {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0.write_u8(byte))
    }

    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value)
    }

    /// The length of a one-byte fingerprint adds nothing to its hash.
    fn write_usize(&mut self, _: usize) {}

    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let total: usize = arguments[2].parse().expect("KEYS");
    let used = Cell::new(0);

    match arguments[1].as_str() {
        "cuckoofilter" => measure(
            total,
            || cuckoofilter::CuckooFilter::<Fast>::with_capacity(total),
            |filter, key| filter.add(&key).expect("room"),
            |filter, key| filter.contains(&key),
        ),
        // It builds at once, from a counter, and so pays nothing to store or read its keys.
        "xorf" => measure(
            total,
            || {
                let first = used.replace(used.get() + total);
                xorf::BinaryFuse8::try_from_iterator((first..first + total).map(|key| key as u64))
                    .expect("a filter")
            },
            |_, _| (),
            |filter, key| filter.contains(&key),
        ),
        other => panic!("unknown peer {other}"),
    }
}
