//! A separable model's scores when only some groups are known.

use super::terms::Terms;
use super::{Model, Separable};
use crate::Result;
use crate::math::{add_scaled, exp};
use crate::output::Link;
use crate::runtime::Progress;
use crate::sage::{Chain, Marginal, Pools};
use crate::simd::vectorized;

impl Separable<'_> {
    /// The exponential of a sum is a product, so its mean is as cheap as the sum's.
    fn pools_exponentials(&self) -> bool {
        let is_plain = self.output.head.is_none() && self.output.cutoffs.is_none();
        is_plain && matches!(self.output.link, Link::Exp | Link::GlmLog) && self.has_no_products()
    }

    fn has_no_products(&self) -> bool {
        matches!(&self.model, Model::Terms(terms) if terms.spans_no_groups(&self.inputs))
    }

    /// Goes from the untouched scores down to the chain's smallest set, forgetting a group at a time.
    fn forget(
        &self,
        terms: &Terms,
        pools: &Pools,
        chain: &Chain,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let (inputs, width) = (&self.inputs, self.width());
        let (rows, size, arrivals) =
            (inputs.rows, self.scores.len(), inputs.column_arrivals(chain));
        // The scores are a part for the row, one for the background row, and products of both.
        let (mut own, mut lent) = (self.scores.to_vec(), vec![0.0; width * pools.rows.len()]);
        let (mut mixed, exponential) = (Vec::new(), self.pools_exponentials());
        let mut all = vec![0.0; chain.sizes.len() * pools.count * size];
        let mut known = chain.order.len();
        for (next, scores) in chain.sizes.clone().zip(all.chunks_mut(pools.count * size)).rev() {
            let members =
                chain.order[next..known].iter().flat_map(|&group| &inputs.groups[group].members);
            for term in terms.holding(members.map(|member| member.column)) {
                for (set, sign) in [(known, -1.0), (next, 1.0)] {
                    let (kept, lost): (Vec<usize>, Vec<usize>) =
                        terms.factors(term).iter().partition(|&&column| arrivals[column] <= set);
                    let kept =
                        super::expansion::product(kept.iter().map(|&column| inputs.read(column)));
                    let lost = super::expansion::product(
                        lost.iter().map(|&column| pools.read(&inputs.columns[column]).into()),
                    );
                    let means = lost
                        .as_ref()
                        .filter(|_| kept.is_some())
                        .map(|lost| pools.means(lost.iter().copied()));
                    vectorized(
                        #[inline(always)]
                        || {
                            for (score, weight) in terms.weights(term) {
                                match (&kept, &lost, &means) {
                                    (Some(kept), _, Some(means)) => {
                                        mixed.resize(pools.count * size, 0.0);
                                        for (mixed, mean) in mixed.chunks_mut(size).zip(means) {
                                            add_scaled(
                                                &mut mixed[score * rows..],
                                                sign * weight * mean,
                                                kept,
                                            );
                                        }
                                    }
                                    (Some(kept), ..) => {
                                        add_scaled(&mut own[score * rows..], sign * weight, kept)
                                    }
                                    (_, Some(lost), _) => add_scaled(
                                        &mut lent[score * lost.len()..],
                                        sign * weight,
                                        lost,
                                    ),
                                    (None, None, _) => {}
                                }
                            }
                        },
                    );
                }
            }
            for (score, lent) in lent.chunks(pools.rows.len()).enumerate() {
                let means = if exponential {
                    log_mean_exp(pools, lent)
                } else {
                    pools.means(lent.iter().copied())
                };
                for (scores, mean) in scores.chunks_mut(size).zip(means) {
                    let each = scores[score * rows..].iter_mut().zip(&own[score * rows..][..rows]);
                    vectorized(
                        #[inline(always)]
                        || each.for_each(|(score, own)| *score = own + mean),
                    );
                }
            }
            vectorized(
                #[inline(always)]
                || add_scaled(scores, 1.0, &mixed),
            );
            known = next;
            progress.check()?;
        }
        Ok(all)
    }
}

fn log_mean_exp(pools: &Pools, values: &[f64]) -> Vec<f64> {
    let largest = values.iter().copied().fold(f64::MIN, f64::max);
    pools
        .means(values.iter().map(|value| exp(value - largest)))
        .iter()
        .map(|mean| largest + mean.ln())
        .collect()
}

impl Marginal for Separable<'_> {
    fn pools(&self) -> bool {
        match &self.model {
            Model::Terms(_) => self.output.is_linear() || self.pools_exponentials(),
            Model::Kernel(kernel) => self.output.is_linear() && kernel.is_product(),
        }
    }

    fn is_additive(&self) -> bool {
        self.output.is_linear() && self.has_no_products()
    }

    fn width(&self) -> usize {
        self.scores.len() / self.inputs.rows
    }

    fn scores(
        &self,
        pools: &Pools,
        chains: &[Chain],
        progress: &Progress,
    ) -> Result<Vec<Vec<f64>>> {
        let scores = |chain| match &self.model {
            Model::Terms(terms) => self.forget(terms, pools, chain, progress),
            Model::Kernel(kernel) => {
                kernel.marginal(&self.inputs, self.scores, pools, chain, progress)
            }
        };
        chains.iter().map(scores).collect()
    }
}
