//! Jobs from R, and their outcomes back.

use crate::guard::Guard;
use crate::value::Value;
use extendr_api::{Robj, list};
use pfi_core::Result;
use pfi_core::estimate::{Estimate, Keep};
use pfi_core::loss::{
    Agreement, Area, Average, Confusion, Loss, Measure, Rate, RowLoss, Summary, Survival,
    SurvivalBrier, Ties,
};
use pfi_core::pairs::{Schedule, Strata};
use pfi_core::perturbation::{Perturbation, Sampler};
use pfi_core::pipeline::Job;
use pfi_core::spread::{Clusters, Spread};
use std::slice::from_ref;

pub fn read_loss(loss: Value) -> Result<Loss> {
    use {Measure::Row, RowLoss::*, Summary::*};
    let kernel = loss.get("kernel")?;
    let wrong_class =
        Row(if loss.get("meaning")?.text()? == "class" { WrongLabel } else { WrongTopClass });
    let curve = |area| read_average(loss).map(|average| Measure::Curve(area, average));
    let (measure, summary) = match kernel.text()? {
        "mse" => (Row(Squared), Mean),
        "rmse" => (Row(Squared), Root),
        "r2" => (Row(Squared), Explained),
        "mae" => (Row(Absolute), Mean),
        "pinball" => (Row(Pinball { quantile: loss.get("quantile")?.number()? }), Mean),
        "poisson_deviance" => (Row(Poisson), Mean),
        "gamma_deviance" => (Row(Gamma), Mean),
        "tweedie" => (Row(RowLoss::tweedie(loss.get("power")?.number()?)), Mean),
        "huber" => (Row(Huber { delta: loss.get("delta")?.number()? }), Mean),
        "mape" => (Row(Percentage), Mean),
        "rsq" => (Measure::Correlation, Negated),
        "log_loss" => (Row(Log), Mean),
        "brier" => (Row(Brier), Mean),
        "shortfall" => (Row(Shortfall), Mean),
        "hinge" => (Row(Hinge), Mean),
        "error_rate" => (wrong_class, Mean),
        "accuracy" => (wrong_class, Complement),
        "balanced_accuracy" => (wrong_class, Balanced),
        "auc" => (Measure::Auc, Negated),
        "roc_auc" => (curve(Area::Roc)?, Negated),
        "gain_capture" => (curve(Area::Gain)?, Negated),
        "pr_auc" => (curve(Area::PrecisionRecall)?, Negated),
        "average_precision" => (curve(Area::AveragePrecision)?, Negated),
        "c_index" | "c_index_ipcw" | "cumulative_dynamic_auc" => {
            (Measure::Concordance(read_survival(loss)?), Negated)
        }
        "survival_brier" | "integrated_brier" => (Measure::SurvivalBrier(read_brier(loss)?), Mean),
        "foreign" => (
            Measure::Foreign { per_row: loss.get("per_row")?.flag()? },
            if loss.get("is_score")?.flag()? { Negated } else { Mean },
        ),
        _ => (Measure::Confusion(read_confusion(loss)?), Negated),
    };
    let outputs = loss.get("outputs")?.indices()?;
    let first = outputs.first().map_or(0, |&first| first as usize);
    Ok(Loss {
        measure,
        summary,
        truth: loss.get("truth")?.doubles()?,
        outputs: first..first + outputs.len(),
        ties: loss.optional("ties").map_or(Ok(Ties::default()), read_ties)?,
    })
}

fn read_confusion(loss: Value) -> Result<Confusion> {
    let rate = |rate| -> Result<Agreement> {
        Ok(match loss.get("average")?.text()? {
            "micro" => Agreement::Pooled(rate),
            _ => Agreement::Averaged(rate, read_average(loss)?),
        })
    };
    let kernel = loss.get("kernel")?;
    let agreement = match kernel.text()? {
        "recall" => rate(Rate::Recall)?,
        "specificity" => rate(Rate::Specificity)?,
        "precision" => rate(Rate::Precision)?,
        "npv" => rate(Rate::NegativePredictiveValue)?,
        "detection_prevalence" => rate(Rate::Detection)?,
        "bal_accuracy" => rate(Rate::Balanced)?,
        "j_index" => rate(Rate::Youden)?,
        "f1" => rate(Rate::F1)?,
        "f_meas" => rate(Rate::FMeasure { beta: loss.get("beta")?.number()? })?,
        "kap" => Agreement::Kappa,
        "mcc" => Agreement::Matthews,
        _ => return Err(kernel.malformed()),
    };
    Ok(Confusion {
        agreement,
        classes: loss.get("n_classes")?.count()?,
        of_labels: loss.get("meaning")?.text()? == "class",
    })
}

fn read_average(loss: Value) -> Result<Average> {
    let average = loss.get("average")?;
    match average.text()? {
        "binary" => Ok(Average::Event(loss.get("event_code")?.count()?)),
        "macro" => Ok(Average::Macro),
        "macro_weighted" => Ok(Average::Weighted),
        _ => Err(average.malformed()),
    }
}

pub fn read_ties(ties: Value) -> Result<Ties> {
    let bounds = ties.optional("bounds").map(|bounds| bounds.doubles_of(2)).transpose()?;
    Ok(Ties {
        tolerance: ties.get("tolerance")?.number()?,
        relative: ties.get("relative")?.number()?,
        bounds: bounds.map(|bounds| (bounds[0], bounds[1])),
    })
}

fn read_survival(loss: Value) -> Result<Survival> {
    let rows = loss.get("truth")?.doubles()?.len();
    Ok(Survival {
        events: loss.get("events")?.doubles_of(rows)?,
        starts: loss.optional("starts").map(|starts| starts.doubles_of(rows)).transpose()?,
        strata: loss.optional("strata").map(Value::integers).transpose()?,
        predicts_time: matches!(loss.get("meaning")?.text()?, "time" | "survival"),
    })
}

fn read_brier(loss: Value) -> Result<SurvivalBrier> {
    let outputs = loss.get("outputs")?.indices()?.len();
    Ok(SurvivalBrier {
        horizons: loss.get("horizons")?.doubles_of(outputs)?,
        shares: loss.get("shares")?.doubles_of(outputs)?,
        survivor_weights: loss.get("survivor_weights")?.doubles_of(outputs)?,
        event_weights: loss.get("events")?.doubles_of(loss.get("truth")?.doubles()?.len())?,
    })
}

pub fn read_seed(job: Value) -> Result<u64> {
    Ok(job.get("seed")?.number()? as i64 as u64)
}

pub fn read_schedule(job: Value) -> Result<Schedule> {
    let rows = job.get("rows")?.count()?;
    let count = job.get("n_permutations")?.number()?;
    Ok(match job.optional("permutations") {
        Some(given) => Schedule::Given(given.table(given.integers()?, rows)?),
        None if count.is_finite() => {
            Schedule::Random { seed: read_seed(job)?, count: count as usize }
        }
        None => Schedule::Exact,
    })
}

pub fn read_clusters(job: Value, rows: usize) -> Result<Clusters> {
    Ok(Clusters::new(job.optional("clusters").map(Value::indices).transpose()?, rows))
}

pub fn read_job(job: Value) -> Result<Job> {
    let rows = job.get("rows")?.count()?;
    Ok(Job {
        losses: job.get("losses")?.map(read_loss)?,
        weights: job.optional("weights").map(Value::doubles).transpose()?,
        strata: match job.optional("strata") {
            Some(strata) => Strata::new(strata.indices()?),
            None => Strata::single(rows),
        },
        clusters: read_clusters(job, rows)?,
        schedule: read_schedule(job)?,
        keep: Keep {
            rows: job.get("keep_rows")?.flag()?,
            pseudo_values: job.get("keep_pseudo_values")?.flag()?,
            predictions: job.optional("keep_predictions").map(Value::count).transpose()?,
        },
        memory: job.get("memory")?.count()?,
        exact_limit: job.optional("exact_limit").map_or(Ok(0.0), Value::number)?,
    })
}

/// Each group's perturbation: `NULL` swaps values, and a list of samplers draws them.
pub fn read_perturbations(samplers: Value, rows: usize) -> Result<Vec<Perturbation>> {
    samplers.map(|group| match group.present() {
        Some(group) => {
            group.map(|sampler| read_sampler(sampler, rows)).map(Perturbation::Conditional)
        }
        None => Ok(Perturbation::Swap),
    })
}

fn read_sampler(sampler: Value, rows: usize) -> Result<Sampler> {
    let column = |name| sampler.get(name)?.doubles_of(rows);
    Ok(match sampler.optional("cumulative") {
        Some(cumulative) => Sampler::Category {
            values: sampler.get("values")?.doubles()?,
            cumulative: cumulative.table(cumulative.doubles()?, rows)?.reversed_axes(),
            quantile: column("quantile")?,
        },
        None => Sampler::Residual {
            centre: column("centre")?,
            spread: column("spread")?,
            residual: column("residual")?,
            bounds: (sampler.get("lower")?.number()?, sampler.get("upper")?.number()?),
            whole: sampler.get("whole")?.flag()?,
        },
    })
}

/// Estimates run by group, then by loss.
pub fn estimates_to_r(guard: &Guard, estimates: &[Vec<Estimate>]) -> Result<Robj> {
    let field = |part: fn(&Estimate) -> &[f64]| guard.doubles(estimates.iter().flatten().map(part));
    Ok(list!(
        importance = field(|estimate| from_ref(&estimate.importance))?,
        mc_error = field(|estimate| from_ref(&estimate.mc_error))?,
        std_error = field(|estimate| from_ref(&estimate.spread.std_error))?,
        skewness = field(|estimate| from_ref(&estimate.spread.skewness))?,
        kurtosis = field(|estimate| from_ref(&estimate.spread.kurtosis))?,
        ratio_error = field(|estimate| from_ref(&estimate.ratio_error))?,
        by_donor = field(|estimate| &estimate.by_donor)?,
        baseline_values = field(|estimate| &estimate.baseline_values)?,
        mean_prediction = field(|estimate| &estimate.mean_prediction)?,
        clipped_share = field(|estimate| from_ref(&estimate.clipped_share))?,
        by_permutation = field(|estimate| &estimate.by_permutation)?,
        by_row = field(|estimate| &estimate.by_row)?,
        pseudo_values = field(|estimate| &estimate.pseudo_values)?
    )
    .into())
}

pub fn spreads_to_r(guard: &Guard, spreads: &[Spread]) -> Result<Robj> {
    let field = |part: fn(&Spread) -> &f64| guard.doubles(spreads.iter().map(part).map(from_ref));
    Ok(list!(
        std_error = field(|spread| &spread.std_error)?,
        skewness = field(|spread| &spread.skewness)?,
        kurtosis = field(|spread| &spread.kurtosis)?
    )
    .into())
}
