//! Several ridge regressions on the same sparse rows, solved side by side by conjugate gradients.
//!
//! Every list of numbers here has `width` of them for each row or unknown: one for each regression.

const PENALTY: f64 = 3.0;
/// Stopping short of the exact solution only shrinks it a little more.
const STEPS: usize = 25;

/// The unknowns that a value involves, each with its factor.
pub type Sparse = Vec<(u32, f64)>;

/// One column's share of the rows. Rows with the same value share its vector, so the work follows the distinct values.
pub struct Block {
    pub vectors: Vec<Sparse>,
    pub vector_of_row: Vec<u32>,
}

pub fn add_scaled(sums: &mut [f64], terms: &[f64], factor: f64) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * factor);
}

pub struct Ridge<'a> {
    pub blocks: &'a [Block],
    pub unknowns: usize,
    pub width: usize,
    /// A weight of 0 leaves a row out of that regression.
    pub weights: &'a [f64],
}

impl Ridge<'_> {
    pub fn solve(&self, targets: &[f64]) -> Vec<f64> {
        let mut solution = vec![0.0; self.unknowns * self.width];
        let mut residual = self.gather(targets);
        let (mut direction, mut lengths) = (residual.clone(), self.dots(&residual, &residual));
        let ratios = |tops: &[f64], bottoms: &[f64]| {
            Vec::from_iter(tops.iter().zip(bottoms).map(|(top, &bottom)| if bottom > 0.0 { top / bottom } else { 0.0 }))
        };
        for _ in 0..STEPS {
            let mut curved = self.gather(&self.predict(&direction));
            add_scaled(&mut curved, &direction, PENALTY);
            let steps = ratios(&lengths, &self.dots(&direction, &curved));
            for (index, step) in (0..solution.len()).zip(steps.iter().cycle()) {
                solution[index] += step * direction[index];
                residual[index] -= step * curved[index];
            }
            let new_lengths = self.dots(&residual, &residual);
            for (index, kept) in (0..solution.len()).zip(ratios(&new_lengths, &lengths).iter().cycle()) {
                direction[index] = residual[index] + kept * direction[index];
            }
            lengths = new_lengths;
        }
        solution
    }

    fn dots(&self, a: &[f64], b: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        for (a, b) in a.chunks_exact(self.width).zip(b.chunks_exact(self.width)) {
            (0..self.width).for_each(|lane| sums[lane] += a[lane] * b[lane]);
        }
        sums
    }

    fn span(&self, index: u32) -> std::ops::Range<usize> {
        index as usize * self.width..(index as usize + 1) * self.width
    }

    /// The rows times the coefficients.
    fn predict(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut of_rows = vec![0.0; self.weights.len()];
        for block in self.blocks {
            let mut of_vectors = vec![0.0; block.vectors.len() * self.width];
            for (vector, sums) in block.vectors.iter().zip(of_vectors.chunks_exact_mut(self.width)) {
                vector
                    .iter()
                    .for_each(|&(unknown, factor)| add_scaled(sums, &coefficients[self.span(unknown)], factor));
            }
            for (&vector, sums) in block.vector_of_row.iter().zip(of_rows.chunks_exact_mut(self.width)) {
                add_scaled(sums, &of_vectors[self.span(vector)], 1.0);
            }
        }
        of_rows
    }

    /// The transposed rows times the weighted numbers.
    fn gather(&self, of_rows: &[f64]) -> Vec<f64> {
        let weighted = Vec::from_iter(of_rows.iter().zip(self.weights).map(|(number, weight)| number * weight));
        let mut of_unknowns = vec![0.0; self.unknowns * self.width];
        for block in self.blocks {
            let mut of_vectors = vec![0.0; block.vectors.len() * self.width];
            for (&vector, terms) in block.vector_of_row.iter().zip(weighted.chunks_exact(self.width)) {
                add_scaled(&mut of_vectors[self.span(vector)], terms, 1.0);
            }
            for (vector, terms) in block.vectors.iter().zip(of_vectors.chunks_exact(self.width)) {
                vector
                    .iter()
                    .for_each(|&(unknown, factor)| add_scaled(&mut of_unknowns[self.span(unknown)], terms, factor));
            }
        }
        of_unknowns
    }
}
