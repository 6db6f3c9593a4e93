//! Times a peer as bench/programs/kinds.c times us, and prints the same line.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const BATCH: usize = 1 << 22;
const KEYS_TO_TIME: usize = 5_000_000;
const MAX_RUNS: usize = 51;

/// Few peers report their size, so the allocator measures it.
struct Metered;
static HELD: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Metered = Metered;

unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(layout.size(), Relaxed);
        System.alloc(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(layout.size(), Relaxed);
        System.alloc_zeroed(layout)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        System.dealloc(memory, layout)
    }
}

struct Keys {
    state: u64,
    batch: Vec<u64>,
}

impl Keys {
    /// Up to `wanted` keys that have not been used before.
    fn fresh(&mut self, wanted: usize) -> &[u64] {
        let keys = &mut self.batch[..wanted.min(BATCH)];
        for key in keys.iter_mut() {
            self.state ^= self.state << 13;
            self.state ^= self.state >> 7;
            self.state ^= self.state << 17;
            *key = self.state;
        }
        keys
    }
}

fn timed<T>(elapsed: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    *elapsed += start.elapsed();
    result
}

/// `errs` looks up a key that was never added, and says whether the answer is an error.
pub fn measure<F>(
    total: usize,
    make: impl Fn() -> F,
    add: impl Fn(&mut F, u64),
    errs: impl Fn(&F, u64) -> bool,
) {
    let mut keys = Keys {
        state: 88172645463325252,
        batch: vec![0; BATCH],
    };
    let mut run = || {
        let (mut adding, mut looking) = (Duration::ZERO, Duration::ZERO);
        let before = HELD.load(Relaxed);
        let mut filter = timed(&mut adding, &make);
        for done in (0..total).step_by(BATCH) {
            let batch = keys.fresh(total - done);
            timed(&mut adding, || {
                batch.iter().for_each(|&key| add(&mut filter, key))
            });
        }
        let absent = keys.fresh(total);
        let wrong = timed(&mut looking, || {
            absent.iter().filter(|&&key| errs(&filter, key)).count()
        });
        [
            adding.as_nanos() as f64 / total as f64,
            looking.as_nanos() as f64 / absent.len() as f64,
            wrong as f64 / absent.len() as f64,
            (HELD.load(Relaxed) - before) as f64 * 8.0 / total as f64,
        ]
    };
    let mut runs: Vec<_> = (0..(KEYS_TO_TIME / total | 1).min(MAX_RUNS))
        .map(|_| run())
        .collect();
    let medians = [0, 1, 2, 3].map(|figure| {
        runs.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        runs[runs.len() / 2][figure].to_string()
    });
    println!("{}", medians.join(" "));
}
