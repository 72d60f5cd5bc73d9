//! Drives an engine over all groups and slots, in passes that fit the memory budget.

use crate::engine::{Engine, Footprint};
use crate::estimate::{Estimate, Keep};
use crate::loss::{Loss, Scorer};
use crate::pairs::{Cells, Pairs, Permutations, Schedule, Strata, even_runs};
use crate::runtime::Runtime;
use crate::spread::Clusters;
use crate::tally::{Baseline, MeanPrediction, Sums, Tally};
use crate::{Error, Result};
use rayon::prelude::*;
use std::ops::Range;

/// Computes loss number `loss` on the host's thread: a value for each row, or a single one.
pub type ForeignLoss<'a> = &'a dyn Fn(usize, &[f64]) -> Result<Vec<f64>>;

pub struct Job<'a> {
    pub losses: Vec<Loss<'a>>,
    pub weights: Option<&'a [f64]>,
    pub strata: Strata,
    pub clusters: Clusters,
    pub schedule: Schedule<'a>,
    pub keep: Keep,
    /// Bytes of working memory.
    pub memory: usize,
    /// The most predictions that exact importance may take.
    pub exact_limit: f64,
}

impl<'a> Baseline<'a> {
    /// Scores loss number `index` of a job on the untouched `predictions`.
    pub fn new(
        index: usize,
        scorer: Scorer<'a>,
        rows: usize,
        predictions: &[f64],
        foreign: ForeignLoss,
    ) -> Result<Self> {
        let mut values = vec![0.0; rows];
        if scorer.is_foreign() {
            scorer.adopt(&foreign(index, predictions)?, &mut values);
        } else {
            scorer.score(0..rows, predictions, &mut values);
        }
        Ok(Self::of(scorer, values))
    }

    pub fn of(scorer: Scorer<'a>, values: Vec<f64>) -> Self {
        let rows = values.len();
        let (mean, clipped) = (scorer.mean(&values), scorer.clipped(0..rows, &values, |_| 1.0));
        let influence = (0..rows).map(|row| scorer.weight(row) * (values[row] - mean)).collect();
        Self { mean, clipped, influence, scorer, values }
    }
}

impl<'a> Job<'a> {
    pub fn baselines(
        &self,
        predictions: &[f64],
        foreign: ForeignLoss,
    ) -> Result<Vec<Baseline<'a>>> {
        let rows = self.strata.rows();
        let score = |(index, loss): (usize, &Loss<'a>)| {
            Baseline::new(
                index,
                Scorer::new(loss.clone(), rows, self.weights),
                rows,
                predictions,
                foreign,
            )
        };
        self.losses.iter().enumerate().map(score).collect()
    }
}

/// The rise in each loss from the predictions `before` to each of those `after`.
pub fn paired<'p>(
    job: &Job,
    before: &[f64],
    after: impl Iterator<Item = &'p [f64]>,
    foreign: ForeignLoss,
) -> Result<Vec<Vec<Estimate>>> {
    let before = job.baselines(before, foreign)?;
    let compare = |(group, after): (usize, &[f64])| {
        let after = job.baselines(after, foreign)?;
        if let Some(loss) = after.iter().position(|after| !after.mean.is_finite()) {
            return Err(Error::NonFiniteLoss { group, loss });
        }
        Ok(before
            .iter()
            .zip(&after)
            .map(|(before, after)| Estimate::paired(before, after, &job.clusters, job.keep))
            .collect())
    };
    after.enumerate().map(compare).collect()
}

/// The estimates by group, then by loss.
pub fn importance(
    job: &Job,
    engine: &mut dyn Engine,
    foreign: ForeignLoss,
    runtime: &Runtime,
) -> Result<Vec<Vec<Estimate>>> {
    let baselines = job.baselines(engine.baseline(), foreign)?;
    let mut driver = Driver {
        job,
        baselines: &baselines,
        groups: (0..engine.groups()).filter(|&group| engine.reads(group)).collect(),
        engine,
        foreign,
        runtime,
        permutations: Permutations::default(),
    };
    let unmoved = unmoved(job, &baselines, driver.engine.baseline());
    let mut read = match driver.closed_form()? {
        Some(estimates) => estimates,
        None => driver.run(&unmoved)?,
    }
    .into_iter();
    let of_group = |group| driver.engine.reads(group).then(|| read.next()).flatten();
    Ok((0..driver.engine.groups())
        .map(of_group)
        .map(|own| own.unwrap_or_else(|| unmoved.clone()))
        .collect())
}

/// The estimates of a group that moves no prediction: exactly zero.
fn unmoved(job: &Job, baselines: &[Baseline], untouched: &[f64]) -> Vec<Estimate> {
    let estimate = |baseline: &Baseline| {
        let sums = Sums::new(baseline, job.schedule.count(), job.keep.rows);
        Estimate::new(baseline, &sums, &job.strata, &job.clusters, job.keep)
    };
    let mut estimates: Vec<Estimate> = baselines.iter().map(estimate).collect();
    if let Some(labels) = job.keep.predictions {
        estimates[0].mean_prediction =
            MeanPrediction::untouched(untouched, labels, job.strata.rows());
    }
    estimates
}

struct Driver<'a> {
    job: &'a Job<'a>,
    baselines: &'a [Baseline<'a>],
    /// Those that the model may read.
    groups: Vec<usize>,
    engine: &'a mut dyn Engine,
    foreign: ForeignLoss<'a>,
    runtime: &'a Runtime<'a>,
    permutations: Permutations,
}

/// What is kept of a group between passes.
struct GroupState<'a> {
    group: usize,
    cells: Option<Cells<'a>>,
    slots: usize,
    sums: Vec<Sums>,
    mean: Option<MeanPrediction>,
    moved: bool,
}

impl<'a> Driver<'a> {
    fn closed_form(&self) -> Result<Option<Vec<Vec<Estimate>>>> {
        let (Job { strata, clusters, keep, .. }, baselines) = (self.job, self.baselines);
        let formula = self
            .engine
            .closed_form(baselines)
            .filter(|_| self.job.schedule.count().is_none() && keep.predictions.is_none());
        let Some(formula) = formula else { return Ok(None) };
        let groups = &self.groups;
        self.runtime.parallel(|progress| {
            let estimate = |&group: &usize| {
                progress.advance(1.0 / groups.len() as f64)?;
                Ok(baselines
                    .iter()
                    .map(|baseline| {
                        Estimate::new(
                            baseline,
                            &formula(group, baseline, strata),
                            strata,
                            clusters,
                            *keep,
                        )
                    })
                    .collect())
            };
            groups.par_iter().map(estimate).collect::<Result<_>>().map(Some)
        })
    }

    fn run(&mut self, unmoved: &[Estimate]) -> Result<Vec<Vec<Estimate>>> {
        self.check_exact_limit()?;
        let (most_groups, most_slots) = self.pass_shape();
        let mut estimates = Vec::new();
        for groups in even_runs(self.groups.len(), most_groups) {
            let mut states =
                groups.map(|at| self.start(self.groups[at])).collect::<Result<Vec<_>>>()?;
            let slots = states.iter().map(|state| state.slots).max().unwrap_or(0);
            for slots in even_runs(slots, most_slots) {
                self.pass(&mut states, slots)?;
            }
            let (job, baselines) = (self.job, self.baselines);
            let finish = |state: GroupState| match state.moved {
                true => state.finish(job, baselines),
                false => unmoved.to_vec(),
            };
            estimates.extend(
                self.runtime
                    .parallel(|_| Ok(states.into_par_iter().map(finish).collect::<Vec<_>>()))?,
            );
        }
        Ok(estimates)
    }

    fn check_exact_limit(&self) -> Result<()> {
        let (rows, groups) = (self.job.strata.rows() as f64, &self.groups);
        if self.job.schedule.count().is_some()
            || rows * rows * groups.len() as f64 <= self.job.exact_limit
        {
            return Ok(());
        }
        let mut pairs = 0.0;
        for &group in groups {
            pairs += rows * self.cells(group)?.slots() as f64;
            if pairs > self.job.exact_limit {
                return Err(Error::ExactLimit { pairs });
            }
        }
        Ok(())
    }

    /// The most groups and slots that one pass can hold. The floor is one of each.
    fn pass_shape(&self) -> (usize, usize) {
        let Footprint { bytes_per_pair, bytes_per_row, own_share } = self.engine.footprint();
        let memory = (self.job.memory as f64 * (1.0 - own_share)) as usize;
        let (rows, count) = (self.job.strata.rows(), self.job.schedule.count());
        let streams = self.baselines.iter().all(|baseline| baseline.scorer.streams());
        let per_slot =
            bytes_per_pair * rows + if streams { 0 } else { size_of_val(self.engine.baseline()) };
        let shared_per_slot = if count.is_some() { rows * size_of::<u32>() } else { 0 };
        let vectors = |baseline: &Baseline| {
            1 + usize::from(Sums::keeps_rows(&baseline.scorer, count, self.job.keep.rows))
        };
        let cells = if count.is_none() { 3 } else { 0 };
        let per_group = rows
            * (bytes_per_row
                + size_of::<f64>() * (cells + self.baselines.iter().map(vectors).sum::<usize>()));

        let wanted = count.unwrap_or(rows);
        let fitting = memory / 2 / (per_slot + shared_per_slot).max(1);
        // Engines number the pairs of a pass in 32 bits.
        let slots = wanted.div_ceil(wanted.div_ceil(fitting.clamp(1, u32::MAX as usize / rows)));
        let left = memory.saturating_sub(slots * shared_per_slot);
        (left / (per_group + slots * per_slot), slots)
    }

    fn cells(&self, group: usize) -> Result<Cells<'a>> {
        self.runtime.advance(0.0)?;
        Ok(Cells::new(&self.engine.donor_keys(group)?, &self.job.strata))
    }

    fn start(&self, group: usize) -> Result<GroupState<'a>> {
        let count = self.job.schedule.count();
        let cells = count.is_none().then(|| self.cells(group)).transpose()?;
        Ok(GroupState {
            group,
            slots: cells.as_ref().map(Cells::slots).or(count).unwrap_or(0),
            cells,
            sums: self
                .baselines
                .iter()
                .map(|baseline| Sums::new(baseline, count, self.job.keep.rows))
                .collect(),
            mean: self
                .job
                .keep
                .predictions
                .map(|labels| MeanPrediction::new(self.engine.baseline(), labels, count)),
            moved: false,
        })
    }

    fn pass(&mut self, states: &mut [GroupState<'a>], slots: Range<usize>) -> Result<()> {
        let (schedule, strata, permutations) =
            (self.job.schedule, &self.job.strata, &mut self.permutations);
        if schedule.count().is_some() && permutations.range() != slots {
            self.runtime.parallel(|progress| {
                permutations.load(schedule, strata, slots.clone(), progress)
            })?;
        }
        let groups = self.groups.len() as f64;
        let (mut tallies, mut flags) = (Vec::new(), Vec::new());
        for state in states.iter_mut().filter(|state| state.slots > slots.start) {
            let pairs = match &state.cells {
                Some(cells) => {
                    Pairs::Exact { cells, slots: slots.start..slots.end.min(state.slots) }
                }
                None => Pairs::Permuted(&self.permutations),
            };
            let share = pairs.slots() as f64 / state.slots as f64 / groups;
            let mut tally = Tally::new(state.group, pairs, share, self.baselines, &mut state.sums);
            tally.mean = state.mean.as_mut();
            tallies.push(tally);
            flags.push(&mut state.moved);
        }
        self.engine.run(&mut tallies, self.runtime)?;
        self.score_held(&mut tallies)?;
        for (moved, tally) in flags.into_iter().zip(&tallies) {
            *moved |= tally.moved;
        }
        Ok(())
    }

    fn score_held(&self, tallies: &mut [Tally]) -> Result<()> {
        let rows = self.job.strata.rows();
        for (loss, Baseline { scorer, .. }) in self.baselines.iter().enumerate() {
            if scorer.is_foreign() {
                for tally in tallies.iter_mut() {
                    tally.score_held(loss, |predictions, values| {
                        scorer.adopt(&(self.foreign)(loss, predictions)?, values);
                        Ok(())
                    })?;
                    self.runtime.advance(0.0)?;
                }
            } else if !scorer.streams() {
                self.runtime.parallel(|progress| {
                    crate::engine::for_each_tally(tallies, |tally| {
                        tally.score_held(loss, |predictions, values| {
                            scorer.score(0..rows, predictions, values);
                            progress.check()
                        })
                    })
                })?;
            }
        }
        Ok(())
    }
}

impl GroupState<'_> {
    fn finish(mut self, job: &Job, baselines: &[Baseline]) -> Vec<Estimate> {
        let estimate = |(sums, baseline): (&mut Sums, &Baseline)| {
            sums.average(self.cells.as_ref());
            Estimate::new(baseline, sums, &job.strata, &job.clusters, job.keep)
        };
        let mut estimates: Vec<Estimate> =
            self.sums.iter_mut().zip(baselines).map(estimate).collect();
        estimates[0].mean_prediction = self.mean.map_or_else(Vec::new, |mean| mean.values);
        estimates
    }
}
