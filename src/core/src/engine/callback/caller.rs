//! Asks the host about perturbed rows: as few as it can, and in batches.

use super::layout::{Identity, Layout};
use crate::Result;
use crate::pairs::{Pairs, even_runs};
use crate::perturbation::{Perturbation, Sampler};
use crate::runtime::Runtime;
use rayon::prelude::*;
use std::ops::Range;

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
    fn collect(&mut self, outputs: usize, store: &mut dyn FnMut(&[f64])) -> Result<()>;
}

pub struct Caller<'a> {
    pub predictor: &'a mut dyn Predictor,
    pub perturbations: Vec<Perturbation<'a>>,
    pub rows: usize,
    /// The most rows in a batch; `None` if a row's prediction depends on its batch,
    /// so that each call has to be one whole copy of the data.
    pub batch_rows: Option<usize>,
}

/// The pairs of a group, which are this `share` of the whole job.
pub struct Request<'a> {
    pub group: usize,
    pub pairs: Pairs<'a>,
    pub share: f64,
}

pub struct Answer {
    layout: Layout,
    /// By output, `size` of each in the order of the layout.
    values: Vec<f64>,
    size: usize,
}

impl Answer {
    /// Writes one output for all rows in `slot`. `own` is that output on the untouched rows.
    pub fn copy_to(&self, output: usize, slot: usize, own: &[f64], copy: &mut [f64]) {
        let (values, rows) = (&self.values[output * self.size..][..self.size], own.len());
        match &self.layout {
            Layout::Copies => copy.copy_from_slice(&values[slot * rows..][..rows]),
            Layout::Distinct { position, .. } => {
                for ((copy, own), &at) in copy.iter_mut().zip(own).zip(&position[slot * rows..]) {
                    *copy = *values.get(at as usize).unwrap_or(own);
                }
            }
        }
    }
}

/// A run of the rows that request number `request` needs predicted.
struct Piece {
    request: usize,
    rows: Range<usize>,
}

impl Caller<'_> {
    /// What a layout takes for each pair.
    pub const PAIR_BYTES: usize = 3 * size_of::<u32>();
    /// The host needs room for the batches, and for what the model makes of them.
    pub const OWN_SHARE: f64 = 0.5;

    pub fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        match self.perturbations[group] {
            Perturbation::Swap => self.predictor.value_keys(group),
            Perturbation::Conditional(_) => Ok((0..self.rows as u32).collect()),
        }
    }

    /// The host gives so many `outputs` for each row.
    pub fn ask(
        &mut self,
        requests: &[Request],
        outputs: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Answer>> {
        let layouts = self.layouts(requests, runtime)?;
        let values = self.predict(requests, &layouts, outputs, runtime)?;
        let answer = |(layout, values): (Layout, Vec<f64>)| Answer {
            size: values.len() / outputs,
            layout,
            values,
        };
        Ok(layouts.into_iter().zip(values).map(answer).collect())
    }

    fn layouts(&self, requests: &[Request], runtime: &Runtime) -> Result<Vec<Layout>> {
        if self.batch_rows.is_none() {
            return Ok(requests.iter().map(|_| Layout::Copies).collect());
        }
        let identity = |request: &Request| match &self.perturbations[request.group] {
            Perturbation::Swap => self.predictor.value_keys(request.group).map(Identity::Swapped),
            Perturbation::Conditional(samplers) => Ok(match samplers[..] {
                [sampler @ Sampler::Category { values, .. }] => {
                    Identity::Drawn(sampler, values.len())
                }
                _ => Identity::Donor,
            }),
        };
        let identities = requests.iter().map(identity).collect::<Result<Vec<_>>>()?;
        let rows = self.rows;
        runtime.parallel(|progress| {
            let work = requests.par_iter().zip(identities);
            work.map(|(request, identity)| {
                progress.check().map(|()| Layout::new(&request.pairs, rows, &identity))
            })
            .collect()
        })
    }

    /// Whether one copy of the data is more than a batch.
    fn splits_copies(&self) -> bool {
        self.batch_rows.is_some_and(|most| most < self.rows)
    }

    /// Batch shapes depend on the data and the budget alone, since they can move a prediction's last bit.
    fn plan(&self, requests: &[Request], layouts: &[Layout]) -> Vec<Vec<Piece>> {
        let most = self.batch_rows.unwrap_or(0);
        let (mut batches, mut scattered) = (Vec::new(), Vec::new());
        for (request, layout) in layouts.iter().enumerate() {
            match layout {
                Layout::Copies if self.splits_copies() => scattered
                    .push(Piece { request, rows: 0..requests[request].pairs.slots() * self.rows }),
                Layout::Copies => batches.extend(
                    even_runs(requests[request].pairs.slots(), most / self.rows).map(|slots| {
                        vec![Piece {
                            request,
                            rows: slots.start * self.rows..slots.end * self.rows,
                        }]
                    }),
                ),
                Layout::Distinct { rows, .. } => {
                    scattered.push(Piece { request, rows: 0..rows.len() })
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
                batch.push(Piece { request: piece.request, rows: taken });
                pending.next_if(|piece| piece.rows.is_empty());
            }
            batches.push(batch);
        }
        batches
    }

    fn build(&self, pieces: &[Piece], requests: &[Request], layouts: &[Layout]) -> Batch {
        let mut batch = Batch { rows: None, segments: Vec::new() };
        for piece in pieces {
            let Request { group, ref pairs, .. } = requests[piece.request];
            let perturbation = &self.perturbations[group];
            batch.segments.push(match &layouts[piece.request] {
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

    /// Each request's predictions, in the order of its layout.
    fn predict(
        &mut self,
        requests: &[Request],
        layouts: &[Layout],
        outputs: usize,
        runtime: &Runtime,
    ) -> Result<Vec<Vec<f64>>> {
        let sizes: Vec<usize> = requests
            .iter()
            .zip(layouts)
            .map(|(request, layout)| layout.size(&request.pairs, self.rows))
            .collect();
        let mut predictions: Vec<Vec<f64>> =
            sizes.iter().map(|size| vec![0.0; size * outputs]).collect();
        let batches = self.plan(requests, layouts);
        let share =
            requests.iter().map(|request| request.share).sum::<f64>() / batches.len() as f64;
        let mut submitted = 0;
        for (index, pieces) in batches.iter().enumerate() {
            while submitted < batches.len().min(index + self.predictor.window()) {
                self.predictor.submit(self.build(&batches[submitted], requests, layouts))?;
                submitted += 1;
            }
            self.predictor.collect(outputs, &mut |mut values| {
                for output in 0..outputs {
                    for Piece { request, rows } in pieces {
                        let (piece, rest) = values.split_at(rows.len());
                        predictions[*request][output * sizes[*request]..][rows.clone()]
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
