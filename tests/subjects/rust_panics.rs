//! Panics that unwind through probed functions.
use std::{io::Read, panic};

#[inline(never)]
fn panicker(depth: u32) -> u32 {
    println!("call rust_panics::panicker");
    if depth == 0 {
        panic!("from below");
    }
    let result = panicker(depth - 1);
    println!("not reached");
    result
}

#[inline(never)]
fn catcher(depth: u32) -> bool {
    println!("call rust_panics::catcher");
    panic::catch_unwind(|| panicker(depth)).is_err()
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    println!("ready");
    let _ = std::io::stdin().read(&mut [0]);
    for round in 0..37 {
        assert!(catcher(round % 4));
    }
}
