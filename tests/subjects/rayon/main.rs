//! Task trees in which the second half of a join runs elsewhere only if it was stolen.
use std::{io::Read, thread::sleep, time::Duration};

extern "C" {
    fn gettid() -> i32;
}

thread_local!(static THREAD: i32 = unsafe { gettid() });

fn fibonacci(n: u32, noting: bool) -> u64 {
    if n < 2 {
        return n.into();
    }
    let spawner = THREAD.with(|id| *id);
    let (first, second) = rayon::join(
        || fibonacci(n - 1, noting),
        || {
            let thief = THREAD.with(|id| *id);
            if noting && thief != spawner {
                println!("steal {thief} {spawner}");
            }
            fibonacci(n - 2, noting)
        },
    );
    first + second
}

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| fibonacci(20, false));
    sleep(Duration::from_millis(100));
    println!("ready");
    let _ = std::io::stdin().read(&mut [0]);
    for _ in 0..7 {
        assert_eq!(pool.install(|| fibonacci(28, true)), 317811);
    }
}
