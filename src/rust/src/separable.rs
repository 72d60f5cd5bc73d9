//! Separable models, from the lists that `native_additive()` and `native_kernel()` make in R.

use crate::native::read_link;
use crate::value::Value;
use pfi_core::engine::native::Inputs;
use pfi_core::engine::separable::kernel::{Kernel, Shape};
use pfi_core::engine::separable::terms::Terms;
use pfi_core::engine::separable::{Model, Separable};
use pfi_core::head::{Head, PairRule};
use pfi_core::output::Output;
use pfi_core::{Error, Result};

pub fn read_separable<'a>(
    model: Value<'a>,
    inputs: Inputs<'a>,
    output: Output,
) -> Result<Separable<'a>> {
    let (scores, columns) = (model.get("scores")?.doubles()?, inputs.columns.len());
    let (coefficients, count) = (model.get("coefficients")?, scores.len() / inputs.rows);
    let values = coefficients.doubles()?;
    let coefficients = coefficients.table(values, values.len() / count)?;
    if !output.takes(count) {
        return Err(Error::Model("its scores do not match what reads them".into()));
    }
    let model = match model.optional("vectors") {
        Some(vectors) => {
            if vectors.doubles()?.len() != columns * coefficients.ncols() {
                return Err(Error::Model("its vectors do not match its columns".into()));
            }
            Model::Kernel(Kernel {
                shape: match model.optional("degree") {
                    Some(degree) => Shape::Polynomial {
                        offset: model.get("constant")?.number()?,
                        degree: degree.count()? as u32,
                    },
                    None => Shape::Radial,
                },
                gamma: model.get("gamma")?.number()?,
                vectors: vectors.table(vectors.doubles()?, coefficients.ncols())?,
                coefficients,
                centres: model.get("center")?.doubles_of(columns)?,
                scales: model.get("scale")?.doubles_of(columns)?,
            })
        }
        None => {
            let factors = match model.optional("terms") {
                Some(terms) => terms.map(Value::positions)?,
                None => (0..columns).map(|column| vec![column]).collect(),
            };
            Model::Terms(Terms::new(factors, coefficients, columns)?)
        }
    };
    Ok(Separable::new(inputs, model, scores, output))
}

pub fn read_head(head: Value) -> Result<Head> {
    let kind = head.get("kind")?;
    let rule = match kind.text()? {
        "layer" => {
            let weights =
                head.get("weights")?.map(|weights| weights.doubles().map(<[f64]>::to_vec))?;
            return Ok(Head::Layer { weights });
        }
        "cumulative" => {
            return Ok(Head::Cumulative {
                cuts: head.get("cuts")?.doubles()?.to_vec(),
                link: read_link(head.get("link")?)?,
                is_upper: head.get("upper")?.flag()?,
            });
        }
        "votes" => PairRule::Votes,
        "libsvm" => PairRule::Libsvm,
        "kernlab" => PairRule::Kernlab,
        _ => return Err(kind.malformed()),
    };
    let (slopes, intercepts) = (head.get("slopes")?.doubles()?, head.get("intercepts")?.doubles()?);
    Ok(Head::Pairs {
        outputs: head.get("outputs")?.positions()?,
        rule,
        sigmoids: slopes
            .iter()
            .zip(intercepts)
            .map(|(&slope, &intercept)| [slope, intercept])
            .collect(),
    })
}
