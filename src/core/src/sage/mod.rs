//! SAGE: Shapley values of the loss (Covert, Lundberg and Lee, 2020).
//!
//! For a set of known groups, the others take each [`background`] row's values together, an
//! [`Averager`] averages the predictions, and then the loss is taken. [`chains`] says which sets are
//! needed, and a [`ledger`] shares the falls in loss out among the groups.

mod background;
mod chains;
mod ledger;
mod native;

pub use background::{Background, Pools};
pub use chains::Chain;
pub use native::{Marginal, NativeAverager};

use crate::estimate::Estimate;
use crate::loss::{Measure, RowLoss, Summary};
use crate::pipeline::{ForeignLoss, Job};
use crate::runtime::Runtime;
use crate::{Error, Result};
use ledger::{Entry, Ledger, Scored};
use rayon::prelude::*;

/// The ranking is first examined after this many orderings, and then after half as many again.
const FIRST_ROUND: usize = 16;
/// Sets are cut into runs of which this many fit the memory budget.
const LEAST_RUNS: usize = 8;

pub trait Averager {
    /// By group: whether the model may read it.
    fn is_read(&self) -> Vec<bool>;

    fn baseline(&self) -> &[f64];

    /// Whether all rows as background cost no more than a few.
    fn takes_all_rows(&self) -> bool {
        false
    }

    fn is_additive(&self) -> bool {
        false
    }

    /// How many vectors of all rows it needs for each set, besides the sums.
    fn vectors_per_set(&self, _background: &Background) -> usize {
        0
    }

    /// By chain: the weighted sums of predictions by set, part, output and row. Labels count as an
    /// output for each class.
    fn sums(
        &self,
        background: &Background,
        chains: &[Chain],
        runtime: &Runtime,
    ) -> Result<Vec<Vec<f64>>>;
}

#[derive(Clone, Copy)]
pub enum Orderings {
    Count(usize),
    UntilSettled {
        most: usize,
    },
    /// Every subset, of at most so many groups.
    All {
        most_groups: usize,
    },
}

pub struct Design<'a> {
    pub seed: u64,
    pub orderings: Orderings,
    pub background: Background<'a>,
    /// What takes its place, if the averager takes all rows.
    pub all_rows: Option<Background<'a>>,
    /// The number of classes if predictions are labels, and otherwise 0.
    pub labels: usize,
    /// The groups that get estimates.
    pub reported: Vec<usize>,
}

pub struct Outcome {
    /// By group, then by loss.
    pub estimates: Vec<Vec<Estimate>>,
    /// The most that any loss took; `None` if the result is exact.
    pub orderings: Option<usize>,
    pub is_settled: bool,
    pub background_rows: usize,
}

pub fn values(
    job: &Job,
    design: &Design,
    averager: &dyn Averager,
    foreign: ForeignLoss,
    runtime: &Runtime,
) -> Result<Outcome> {
    let is_read = averager.is_read();
    let read: Vec<usize> = (0..is_read.len()).filter(|&group| is_read[group]).collect();
    let background = design
        .all_rows
        .as_ref()
        .filter(|_| averager.takes_all_rows())
        .unwrap_or(&design.background);
    let ledger = |(loss, baseline)| Ledger::new(job, loss, baseline, is_read.len(), design.labels);
    let mut run = Run {
        ledgers: job
            .baselines(averager.baseline(), foreign)?
            .into_iter()
            .enumerate()
            .map(ledger)
            .collect(),
        ends: Vec::new(),
        sets: (job.memory / 2 / bytes_per_set(job, design, averager, background)).max(LEAST_RUNS),
        averager,
        background,
        foreign,
        runtime,
    };
    // The squared error of a sum has only terms in one or two groups, and an ordering with its
    // reverse shares each of those equally. So one pair gives 2 cov(y, g) - cov(f, g) exactly.
    let is_squared = |loss: &crate::loss::Loss| {
        loss.measure == Measure::Row(RowLoss::Squared) && loss.summary != Summary::Root
    };
    let is_odd = matches!(design.orderings, Orderings::Count(count) if count % 2 == 1);
    let pair_is_exact =
        read.len() <= 2 || (averager.is_additive() && job.losses.iter().all(is_squared));
    let orderings = if pair_is_exact && !is_odd { Orderings::Count(2) } else { design.orderings };
    if let Orderings::All { most_groups } = orderings {
        if read.len() > most_groups {
            return Err(Error::GroupLimit { groups: read.len(), most: most_groups });
        }
    }

    run.score_ends(&read)?;
    let drawn = |numbers: std::ops::Range<usize>| {
        numbers.map(|number| {
            (chains::ordering(design.seed, number, &is_read), Entry::Ordering(number))
        })
    };
    match orderings {
        Orderings::Count(count) => run.enter(drawn(0..count), 1.0 / count as f64)?,
        Orderings::All { .. } => {
            let chains = chains::all_subsets(&read);
            let share = 1.0 / chains.len() as f64;
            run.enter(chains.into_iter().map(|chain| (chain, Entry::Subset)), share)?
        }
        Orderings::UntilSettled { most } => {
            let mut done = 0;
            while done < most && run.ledgers.iter().any(|ledger| !ledger.is_settled) {
                let end = (done + done / 2).next_multiple_of(8).clamp(FIRST_ROUND.min(most), most);
                run.enter(drawn(done..end), 1.0 / most as f64)?;
                run.ledgers.iter_mut().for_each(Ledger::settle);
                done = end;
            }
        }
    }

    let is_exact = matches!(orderings, Orderings::All { .. }) || (pair_is_exact && !is_odd);
    let (ledgers, unsampled) =
        (&run.ledgers, 1.0 - background.rows.len() as f64 / job.strata.rows() as f64);
    let of_group = |group| {
        ledgers.iter().map(|ledger| ledger.estimate(job, group, is_exact, unsampled)).collect()
    };
    Ok(Outcome {
        estimates: runtime
            .parallel(|_| Ok(design.reported.par_iter().copied().map(of_group).collect()))?,
        orderings: ledgers.iter().map(Ledger::orderings).max().filter(|_| !is_exact),
        is_settled: !matches!(orderings, Orderings::UntilSettled { .. })
            || ledgers.iter().all(|ledger| ledger.is_settled),
        background_rows: background.rows.len(),
    })
}

fn bytes_per_set(
    job: &Job,
    design: &Design,
    averager: &dyn Averager,
    background: &Background,
) -> usize {
    let sums = background.parts.len() * averager.baseline().len() * design.labels.max(1);
    size_of::<f64>() * (sums + job.strata.rows() * (1 + averager.vectors_per_set(background)))
}

struct Run<'r, 'a> {
    ledgers: Vec<Ledger<'a>>,
    /// By loss: the empty set and the full one, which all chains share.
    ends: Vec<[Scored; 2]>,
    /// How many sets fit the memory budget.
    sets: usize,
    averager: &'r dyn Averager,
    background: &'r Background<'r>,
    foreign: ForeignLoss<'r>,
    runtime: &'r Runtime<'r>,
}

impl Run<'_, '_> {
    fn score_ends(&mut self, read: &[usize]) -> Result<()> {
        let empty = [Chain { order: read.to_vec(), sizes: 0..1 }];
        let sums = self.averager.sums(self.background, &empty, self.runtime)?;
        let ends = |ledger: &Ledger| {
            let empty = ledger.score(&sums[0], self.background, self.foreign)?;
            Ok([empty, ledger.untouched(self.background.parts.len())])
        };
        self.ends = self.ledgers.iter().map(ends).collect::<Result<_>>()?;
        Ok(())
    }

    /// Enters every set of `chains`, each of which is this `share` of the job.
    fn enter(&mut self, chains: impl Iterator<Item = (Chain, Entry)>, share: f64) -> Result<()> {
        let (mut runs, mut entries, mut held) = (Vec::new(), Vec::new(), 0);
        for (chain, entry) in chains {
            for (ledger, ends) in
                self.ledgers.iter_mut().zip(&self.ends).filter(|(ledger, _)| !ledger.is_settled)
            {
                for (size, scored) in [0, chain.order.len()].into_iter().zip(ends) {
                    if chain.sizes.contains(&size) {
                        ledger.enter(&chain, size, entry, scored);
                    }
                }
            }
            for run in chain.inner_runs(self.sets / LEAST_RUNS) {
                if held + run.sizes.len() > self.sets {
                    self.enter_runs(&std::mem::take(&mut runs), &std::mem::take(&mut entries))?;
                    held = 0;
                }
                held += run.sizes.len();
                runs.push(run);
                entries.push(entry);
            }
            self.runtime.advance(share)?;
        }
        self.enter_runs(&runs, &entries)
    }

    fn enter_runs(&mut self, runs: &[Chain], entries: &[Entry]) -> Result<()> {
        let (background, sums) =
            (self.background, self.averager.sums(self.background, runs, self.runtime)?);
        let sets = runs.iter().zip(entries).zip(&sums).flat_map(|((run, &entry), sums)| {
            run.sizes
                .clone()
                .zip(sums.chunks(sums.len() / run.sizes.len()))
                .map(move |(size, sums)| (run, size, entry, sums))
        });
        let sets: Vec<_> = sets.collect();
        for ledger in self.ledgers.iter_mut().filter(|ledger| !ledger.is_settled) {
            let own = &*ledger;
            let scored: Vec<Scored> = if own.baseline.scorer.is_foreign() {
                sets.iter()
                    .map(|set| own.score(set.3, background, self.foreign))
                    .collect::<Result<_>>()?
            } else {
                self.runtime.parallel(|progress| {
                    let score = |sums| {
                        progress.check().and_then(|()| {
                            own.score(sums, background, |_, _| {
                                unreachable!("the loss is the core's")
                            })
                        })
                    };
                    sets.par_iter().map(|set| score(set.3)).collect()
                })?
            };
            for (&(run, size, entry, _), scored) in sets.iter().zip(&scored) {
                ledger.enter(run, size, entry, scored);
            }
        }
        Ok(())
    }
}
