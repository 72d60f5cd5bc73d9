#' Results of resampling, and mlr3's tasks and measures
#'
#' `pfi_importance(result)`, with no `X`, scores each fold's own model on that fold's
#' test rows. Nothing is refitted. The same goes for the other one-call functions that
#' need no refit; [cfi_importance()] learns its samplers on each fold's training rows.
#'
#' | `result` | Has to be made with |
#' |---|---|
#' | `tune::last_fit()` | |
#' | `tune::fit_resamples()` | `control = control_resamples(extract = identity)` |
#' | `mlr3::resample()` | `store_models = TRUE` |
#'
#' Folds are pooled as in [importance_cv()], so the baseline weighs each by its rows,
#' where tune and mlr3 weigh folds alike. One split gives [importance()] on its test rows.
#'
#' As in tune's own metrics, frequency weights are used for scoring and importance weights
#' are not. The groups of grouped resamples are the `clusters`. `last_fit()` does not
#' record its groups, so name them. Arguments that you give come first.
#'
#' A single learner out of `resample()` works too. It has lost its task, so give that as
#' `X`. A data frame will do unless it had an offset, or its model does not name the classes.
#'
#' @section Tasks:
#' An mlr3 task serves as `X` in [fit()], [importance()], [importance_cv()] and the
#' one-call functions. Rows are numbered by their position in `task$row_ids`.
#'
#' | Role | Serves as |
#' |---|---|
#' | `target` | `y`. The positive class is the event of `"f1"` and the like. |
#' | `weights_learner` | The `weights` for training |
#' | `weights_measure` | The `weights` for scoring |
#' | `group` | `clusters`, and `cv_groups` for a count of folds |
#' | `stratum` | What drawn folds are balanced on. Not `strata`, which confines permutations. |
#' | `offset` | `offset` |
#'
#' @section Measures:
#' An mlr3 measure of classification or regression serves as `loss`, and gives mlr3's value.
#' Its positive class is the task's, or the fitted learner's, or else the first level of `y`.
#'
#' | Computed | `regr.` | `classif.` |
#' |---|---|---|
#' | In Rust | `mse`, `rmse`, `mae`, `rsq`, `pinball` | `ce`, `acc`, `bacc`, `auc`, `bbrier` |
#' | | | `fbeta`, `precision`, `ppv`, `npv`, `recall`, `sensitivity`, `tpr` |
#' | | | `specificity`, `tnr`, `mcc` |
#' | In R, by row | `mape` | `logloss`, `mbrier` |
#'
#' These have intervals. Any other, and `rsq` with weights, is computed by mlr3, more slowly
#' and without intervals over rows.
#' One that needs the task, the model or standard errors is refused.
#'
#' @examplesIf requireNamespace("mlr3", quietly = TRUE) && requireNamespace("rpart", quietly = TRUE)
#' task <- mlr3::as_task_regr(quakes, "mag")
#' learner <- mlr3::lrn("regr.rpart")
#' result <- mlr3::resample(task, learner, mlr3::rsmp("cv", folds = 3), store_models = TRUE)
#' pfi_importance(result, loss = mlr3::msr("regr.rmse"))
#' pfi_importance(learner, task, cv = mlr3::rsmp("holdout"))
#' @name pfi_resampled
NULL
