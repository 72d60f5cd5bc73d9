//! A small network, for the shapes that no list of terms foresees.
//!
//! Each unit is a linear function of the inputs times a sigmoid of another, which gives products,
//! hinges and steps alike. Training takes a fixed number of small batches, so its cost does not
//! grow with the rows. Single precision is ample, and puts all units in one vector.

use crate::math::{array, exp};
use crate::simd::vectorized;
use std::hint::black_box;

const UNITS: usize = 16;
const BATCH_ROWS: usize = 32;
const STEPS: usize = 1000;
const FIRST_RATE: f32 = 0.03;
/// Of the Gaussian prior on each weight. Stronger ones leave a bias that the tests see.
const PRIOR_PRECISION: f32 = 0.25;
/// In standard deviations: for inputs, so that an outlier is not extrapolated, and for errors.
const REACH: f32 = 5.0;

type Units = [f32; UNITS];

/// In a loop over weights, keeps the units as the lanes of a vector. The compiler would otherwise
/// vectorise that loop instead, with gathers, at a fifth of the speed.
#[inline(always)]
fn keep_lanes() {
    black_box(());
}

#[derive(Clone, Copy)]
pub enum Aim {
    Mean,
    /// The logarithm of the mean of a positive target.
    LogMean,
}

/// The inputs of each row in turn, each row ending in a constant.
pub struct Rows {
    values: Vec<f32>,
    width: usize,
}

impl Rows {
    pub fn new(columns: &[&[f64]]) -> Self {
        let row = |row: usize| {
            columns.iter().map(move |values| (values[row] as f32).clamp(-REACH, REACH)).chain([1.0])
        };
        Self { values: (0..columns[0].len()).flat_map(row).collect(), width: columns.len() + 1 }
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    fn get(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }
}

/// For each input the weights of the gates and of the values, and then those of the output.
pub struct Network(Vec<Units>);

struct Pass {
    gate: Units,
    gate_slope: Units,
    value: Units,
    output: f32,
}

impl Network {
    /// The networks whose weights `stored` holds, one after the other.
    pub fn load(stored: &[f64], rows: &Rows) -> Vec<Self> {
        let units = |weights: &[f64]| array(|unit| weights[unit] as f32);
        let network = |weights: &[f64]| Self(weights.chunks(UNITS).map(units).collect());
        stored.chunks_exact((2 * rows.width + 1) * UNITS).map(network).collect()
    }

    pub fn store(&self) -> impl Iterator<Item = f64> {
        self.0.iter().flatten().map(|&weight| f64::from(weight))
    }

    #[inline(always)]
    fn pass(&self, inputs: &[f32]) -> Pass {
        let (mut gate, mut value) = ([0.0f32; UNITS], [0.0f32; UNITS]);
        for (weights, input) in self.0.chunks_exact(2).zip(inputs) {
            keep_lanes();
            gate = array(|unit| gate[unit] + weights[0][unit] * input);
            value = array(|unit| value[unit] + weights[1][unit] * input);
        }
        let damping: Units = array(|unit| 1.0 / (1.0 + gate[unit] * gate[unit]).sqrt());
        let gate: Units = array(|unit| gate[unit] * damping[unit]);
        let last = &self.0[2 * inputs.len()];
        let parts: Units = array(|unit| gate[unit] * value[unit] * last[unit]);
        let halves: [f32; UNITS / 2] = array(|unit| parts[unit] + parts[unit + UNITS / 2]);
        let gate_slope = array(|unit| damping[unit] * damping[unit] * damping[unit]);
        Pass { gate, gate_slope, value, output: halves.iter().sum() }
    }

    pub fn predict(&self, rows: &Rows) -> Vec<f64> {
        let mut outputs = vec![0.0; rows.count()];
        vectorized(
            #[inline(always)]
            || {
                for (row, output) in outputs.iter_mut().enumerate() {
                    *output = f64::from(self.pass(rows.get(row)).output);
                }
            },
        );
        outputs
    }

    /// Adam on the `chosen` rows, in their order. `target` must be of size about 1.
    pub fn train(rows: &Rows, target: &[f64], chosen: &[u32], aim: Aim, seed: usize) -> Self {
        let size = 2 * rows.width + 1;
        let start = |weight: usize| {
            // Squares of an irrational step scatter evenly, and need no generator.
            let place = ((weight + seed * size * UNITS + 1).pow(2) as f64 * 2f64.sqrt()).fract();
            (place - 0.5) as f32 * if weight / UNITS + 1 == size { 0.2 } else { 1.0 }
        };
        let mut network =
            Self((0..size).map(|at| array(|unit| start(at * UNITS + unit))).collect());
        let mut moments = vec![[[0.0; UNITS]; 2]; size];
        let mut gradient = vec![[0.0; UNITS]; size];
        let decay = PRIOR_PRECISION / chosen.len() as f32;
        let mut stream = chosen.iter().cycle();
        vectorized(
            #[inline(always)]
            || {
                for step in 0..STEPS {
                    for &row in stream.by_ref().take(BATCH_ROWS) {
                        let row = row as usize;
                        network.add_gradient(rows.get(row), target[row], aim, &mut gradient);
                    }
                    let rate = FIRST_RATE * (1.0 - step as f32 / STEPS as f32);
                    for ((weights, gradient), [first, second]) in
                        network.0.iter_mut().zip(&mut gradient).zip(&mut moments)
                    {
                        keep_lanes();
                        let slope: Units =
                            array(|at| gradient[at] / BATCH_ROWS as f32 + decay * weights[at]);
                        *first = array(|at| 0.9 * first[at] + 0.1 * slope[at]);
                        *second = array(|at| 0.99 * second[at] + 0.01 * slope[at] * slope[at]);
                        *weights = array(|at| {
                            let weight =
                                weights[at] - rate * first[at] / (second[at].sqrt() + 1e-6);
                            // A unit that dies would otherwise sink into slow subnormal numbers.
                            if weight.abs() < 1e-4 { 1e-4 } else { weight }
                        });
                        *gradient = [0.0; UNITS];
                    }
                }
            },
        );
        network
    }

    #[inline(always)]
    fn add_gradient(&self, inputs: &[f32], target: f64, aim: Aim, gradient: &mut [Units]) {
        let Pass { gate, gate_slope, value, output } = self.pass(inputs);
        let error = match aim {
            Aim::Mean => output - target as f32,
            Aim::LogMean => 1.0 - (target * exp(-f64::from(output.clamp(-20.0, 20.0)))) as f32,
        };
        let (error, last) = (error.clamp(-REACH, REACH), 2 * inputs.len());
        let pulled: Units = array(|unit| error * self.0[last][unit]);
        let on_gate: Units = array(|unit| pulled[unit] * value[unit] * gate_slope[unit]);
        let on_value: Units = array(|unit| pulled[unit] * gate[unit]);
        for (sums, input) in gradient.chunks_exact_mut(2).zip(inputs) {
            keep_lanes();
            sums[0] = array(|unit| sums[0][unit] + on_gate[unit] * input);
            sums[1] = array(|unit| sums[1][unit] + on_value[unit] * input);
        }
        gradient[last] = array(|unit| gradient[last][unit] + error * gate[unit] * value[unit]);
    }
}
