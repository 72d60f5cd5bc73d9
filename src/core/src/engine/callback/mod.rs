//! The engine that asks the host for predictions, as few as it can.

mod layout;

use super::{Engine, Footprint};
use crate::Result;
use crate::math::mean;
use crate::pairs::even_runs;
use crate::perturbation::{Perturbation, Sampler};
use crate::runtime::{Progress, Runtime};
use crate::tally::Tally;
use layout::{Identity, Layout};
use rayon::prelude::*;
use std::ops::Range;

/// A linear algebra library rounds differently for different batch shapes, by about this much.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// Rows for the host to build and predict.
pub struct Batch {
    /// The rows to take from the data, or `None` for whole copies of it.
    pub rows: Option<Vec<u32>>,
    /// Consecutive runs of the batch, each with one group perturbed.
    pub segments: Vec<Segment>,
}

pub struct Segment {
    pub group: usize,
    pub donors: Vec<u32>,
    /// The values drawn for each column of the group; empty when the donors' own are swapped in.
    pub draws: Vec<Vec<f64>>,
}

impl Segment {
    pub fn new(
        group: usize,
        perturbation: &Perturbation,
        rows: impl Iterator<Item = usize> + Clone,
        donors: Vec<u32>,
    ) -> Self {
        let draw = |sampler: &Sampler| {
            rows.clone()
                .zip(&donors)
                .map(|(row, &donor)| sampler.draw(row, donor as usize))
                .collect()
        };
        let draws = match perturbation {
            Perturbation::Swap => Vec::new(),
            Perturbation::Conditional(samplers) => samplers.iter().map(draw).collect(),
        };
        Self { group, donors, draws }
    }
}

/// The host's side of the engine.
pub trait Predictor {
    /// A number below the row count for each row, equal where the group's values are equal.
    fn value_keys(&self, group: usize) -> Result<Vec<u32>>;

    /// How many batches may be under way at once.
    fn window(&self) -> usize;

    fn submit(&mut self, batch: Batch) -> Result<()>;

    /// Hands the predictions of the oldest batch under way to `store`.
    fn collect(&mut self, store: &mut dyn FnMut(&[f64])) -> Result<()>;
}

pub struct Callback<'a> {
    pub predictor: &'a mut dyn Predictor,
    pub perturbations: Vec<Perturbation<'a>>,
    pub baseline: &'a [f64],
    pub rows: usize,
    /// The most rows in a batch; `None` if a row's prediction depends on its batch,
    /// so that each call has to be one whole copy of the data.
    pub batch_rows: Option<usize>,
}

/// A run of the rows that tally number `tally` needs predicted.
struct Piece {
    tally: usize,
    rows: Range<usize>,
}

impl Engine for Callback<'_> {
    fn groups(&self) -> usize {
        self.perturbations.len()
    }

    fn baseline(&self) -> &[f64] {
        self.baseline
    }

    fn footprint(&self) -> Footprint {
        let bytes_per_pair = 3 * size_of::<u32>() + size_of_val(self.baseline) / self.rows;
        // The host needs room for the batches, and for what the model makes of them.
        Footprint { bytes_per_pair, bytes_per_row: 2 * size_of::<f64>(), own_share: 0.5 }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        match self.perturbations[group] {
            Perturbation::Swap => self.predictor.value_keys(group),
            Perturbation::Conditional(_) => Ok((0..self.rows as u32).collect()),
        }
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        let layouts = self.layouts(tallies, runtime)?;
        let predictions = self.predict(tallies, &layouts, runtime)?;
        let (baseline, rows) = (self.baseline, self.rows);
        let typical = baseline
            .chunks(rows)
            .map(|output| mean(&output.iter().map(|value| value.abs()).collect::<Vec<_>>()));
        let typical: Vec<f64> = typical.collect();
        runtime.parallel(|progress| {
            let work = tallies.par_iter_mut().zip(&layouts).zip(&predictions);
            work.map(|((tally, layout), predicted)| {
                score(tally, layout, predicted, baseline, &typical, progress)
            })
            .reduce(|| Ok(()), Result::and)
        })
    }
}

impl Callback<'_> {
    fn layouts(&self, tallies: &[Tally], runtime: &Runtime) -> Result<Vec<Layout>> {
        if self.batch_rows.is_none() {
            return Ok(tallies.iter().map(|_| Layout::Copies).collect());
        }
        let identity = |tally: &Tally| match &self.perturbations[tally.group] {
            Perturbation::Swap => self.predictor.value_keys(tally.group).map(Identity::Swapped),
            Perturbation::Conditional(samplers) => Ok(match samplers[..] {
                [sampler @ Sampler::Category { values, .. }] => {
                    Identity::Drawn(sampler, values.len())
                }
                _ => Identity::Donor,
            }),
        };
        let identities = tallies.iter().map(identity).collect::<Result<Vec<_>>>()?;
        let rows = self.rows;
        runtime.parallel(|progress| {
            let work = tallies.par_iter().zip(identities);
            work.map(|(tally, identity)| {
                progress.check().map(|()| Layout::new(&tally.pairs, rows, &identity))
            })
            .collect()
        })
    }

    /// Whether one copy of the data is more than a batch.
    fn splits_copies(&self) -> bool {
        self.batch_rows.is_some_and(|most| most < self.rows)
    }

    /// Batch shapes depend on the data and the budget alone, since they can move a prediction's last bit.
    fn plan(&self, tallies: &[Tally], layouts: &[Layout]) -> Vec<Vec<Piece>> {
        let most = self.batch_rows.unwrap_or(0);
        let (mut batches, mut scattered) = (Vec::new(), Vec::new());
        for (tally, layout) in layouts.iter().enumerate() {
            match layout {
                Layout::Copies if self.splits_copies() => scattered
                    .push(Piece { tally, rows: 0..tallies[tally].pairs.slots() * self.rows }),
                Layout::Copies => batches.extend(
                    even_runs(tallies[tally].pairs.slots(), most / self.rows).map(|slots| {
                        vec![Piece { tally, rows: slots.start * self.rows..slots.end * self.rows }]
                    }),
                ),
                Layout::Distinct { rows, .. } => {
                    scattered.push(Piece { tally, rows: 0..rows.len() })
                }
            }
        }
        let total = scattered.iter().map(|piece| piece.rows.len()).sum();
        let mut pending = scattered.iter_mut().filter(|piece| !piece.rows.is_empty()).peekable();
        for run in even_runs(total, most) {
            let (mut batch, mut room) = (Vec::new(), run.len());
            while let Some(piece) = pending.peek_mut().filter(|_| room > 0) {
                let taken = piece.rows.start..piece.rows.end.min(piece.rows.start + room);
                room -= taken.len();
                piece.rows.start = taken.end;
                batch.push(Piece { tally: piece.tally, rows: taken });
                pending.next_if(|piece| piece.rows.is_empty());
            }
            batches.push(batch);
        }
        batches
    }

    fn build(&self, pieces: &[Piece], tallies: &[Tally], layouts: &[Layout]) -> Batch {
        let mut batch = Batch { rows: None, segments: Vec::new() };
        for piece in pieces {
            let Tally { group, ref pairs, .. } = tallies[piece.tally];
            let perturbation = &self.perturbations[group];
            batch.segments.push(match &layouts[piece.tally] {
                Layout::Copies if self.splits_copies() => {
                    let rows = piece.rows.clone().map(|pair| pair % self.rows);
                    let donors = piece
                        .rows
                        .clone()
                        .map(|pair| pairs.donor(pair / self.rows, pair % self.rows));
                    batch.rows.get_or_insert_default().extend(rows.clone().map(|row| row as u32));
                    Segment::new(group, perturbation, rows, donors.collect())
                }
                Layout::Copies => {
                    let slots = piece.rows.start / self.rows..piece.rows.end / self.rows;
                    let donors = slots
                        .map(|slot| pairs.donors(slot, 0..self.rows))
                        .collect::<Vec<_>>()
                        .concat();
                    Segment::new(group, perturbation, (0..self.rows).cycle(), donors)
                }
                Layout::Distinct { rows, donors, .. } => {
                    let rows = &rows[piece.rows.clone()];
                    batch.rows.get_or_insert_default().extend(rows);
                    Segment::new(
                        group,
                        perturbation,
                        rows.iter().map(|&row| row as usize),
                        donors[piece.rows.clone()].to_vec(),
                    )
                }
            });
        }
        batch
    }

    /// Each tally's predictions, in the order of its layout.
    fn predict(
        &mut self,
        tallies: &[Tally],
        layouts: &[Layout],
        runtime: &Runtime,
    ) -> Result<Vec<Vec<f64>>> {
        let outputs = self.baseline.len() / self.rows;
        let sizes: Vec<usize> = tallies
            .iter()
            .zip(layouts)
            .map(|(tally, layout)| layout.size(&tally.pairs, self.rows))
            .collect();
        let mut predictions: Vec<Vec<f64>> =
            sizes.iter().map(|size| vec![0.0; size * outputs]).collect();
        let batches = self.plan(tallies, layouts);
        let share = tallies.iter().map(|tally| tally.share).sum::<f64>() / batches.len() as f64;
        let mut submitted = 0;
        for (index, pieces) in batches.iter().enumerate() {
            while submitted < batches.len().min(index + self.predictor.window()) {
                self.predictor.submit(self.build(&batches[submitted], tallies, layouts))?;
                submitted += 1;
            }
            self.predictor.collect(&mut |mut values| {
                for output in 0..outputs {
                    for Piece { tally, rows } in pieces {
                        let (piece, rest) = values.split_at(rows.len());
                        predictions[*tally][output * sizes[*tally]..][rows.clone()]
                            .copy_from_slice(piece);
                        values = rest;
                    }
                }
            })?;
            runtime.advance(share)?;
        }
        Ok(predictions)
    }
}

fn score(
    tally: &mut Tally,
    layout: &Layout,
    predicted: &[f64],
    baseline: &[f64],
    typical: &[f64],
    progress: &Progress,
) -> Result<()> {
    let rows = tally.rows();
    let size = layout.size(&tally.pairs, rows);
    let mut copy = vec![0.0; baseline.len()];
    for slot in 0..tally.pairs.slots() {
        for (output, (after, before)) in
            copy.chunks_mut(rows).zip(baseline.chunks(rows)).enumerate()
        {
            let predicted = &predicted[output * size..][..size];
            match layout {
                Layout::Copies => after.copy_from_slice(&predicted[slot * rows..][..rows]),
                Layout::Distinct { position, .. } => {
                    for ((after, before), &position) in
                        after.iter_mut().zip(before).zip(&position[slot * rows..])
                    {
                        *after = *predicted.get(position as usize).unwrap_or(before);
                    }
                }
            }
            let differs = |(after, before): (&f64, &f64)| {
                (after - before).abs() > ROUNDING * (before.abs() + typical[output])
            };
            tally.moved = tally.moved || after.iter().zip(before).any(differs);
        }
        tally.add(slot, 0..rows, &copy)?;
        progress.check()?;
    }
    Ok(())
}
