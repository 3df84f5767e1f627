//! The machine's limit for a histogram: the time to load a cell, add a gradient and a hessian to it, and store it.
//!
//! `scripts/cargo run --example bare_loop` prints it for random bins, and for bins that repeat, as in a sorted table.

use std::hint::black_box;
use std::time::Instant;

use coppice_study::Random;

const ROWS: usize = 512;
const FEATURES: usize = 4;
const PASSES: usize = 20_000;

/// The least of several tries, since other work can only add time.
fn nanoseconds_for_each_value(rows: &[[u8; FEATURES]]) -> f64 {
    let mut cells = [[[0.0; 2]; FEATURES]; 256];
    let seconds = (0..9).map(|_| {
        let start = Instant::now();
        for _ in 0..PASSES {
            let addend = black_box([0.5, 0.25]);
            for &bins in black_box(rows) {
                for (feature, bin) in bins.into_iter().enumerate() {
                    let cell = &mut cells[usize::from(bin)][feature];
                    *cell = [cell[0] + addend[0], cell[1] + addend[1]];
                }
            }
            black_box(&mut cells);
        }
        start.elapsed().as_secs_f64()
    });
    seconds.fold(f64::INFINITY, f64::min) * 1e9 / (PASSES * ROWS * FEATURES) as f64
}

fn main() {
    let mut random = Random::new(1, "bins");
    let shuffled = Vec::from_iter((0..ROWS).map(|_| std::array::from_fn(|_| random.below(256) as u8)));
    println!("random bins: {:.2} ns for each value", nanoseconds_for_each_value(&shuffled));
    println!("repeated bins: {:.2} ns for each value", nanoseconds_for_each_value(&[shuffled[0]; ROWS]));
}
