#' Permutation feature importance
#'
#' `PFI()` describes the measurement and [importance()] makes it. A feature's
#' importance is how much the loss rises when its values are shuffled across the
#' rows, averaged over permutations. `pfi_importance()` does both steps in one call.
#' It cross-fits a learner as [importance_cv()] does, with any `clusters` kept whole.
#'
#' Row `i` takes the feature's value from row `p[i]` and keeps all else. A
#' group's columns move together, and all features share the same permutations.
#' A feature whose permutation changes no prediction scores exactly 0.
#'
#' @param estimator A fitted model (see [pfi_adapter()] for the list), which is
#'   never refitted. Or a learner for [fit()] to train: `function(X, y)` returning
#'   a fitted model, or an untrained parsnip spec, workflow or mlr3 learner.
#'   The one-call functions also take a [result of resampling][pfi_resampled], with no
#'   `X`. And they take a list of any of these, unless `method` is a function, and then
#'   return a list of results from one seed, for [compare_importance()].
#' @param loss A name, one of the [losses], `function(y, prediction)`, a
#'   yardstick metric, an mlr3 measure, or a list of these. The default is `"mse"` for a numeric
#'   outcome, the pinball loss for a model of quantiles, `"log_loss"` for classes,
#'   `"error_rate"` if the model has no probabilities, and `"c_index"` for a `Surv`
#'   outcome.
#' @param method `"predict"` (the response scale, or the class), `"predict_proba"`,
#'   `"decision_function"`, `"predict_survival"`, or `function(estimator, X)`. The default is what
#'   each loss needs. A function receives rows of `X` in the same container and column
#'   types, and then `estimator` may be any object. If it has an `offset` argument,
#'   it also receives those rows' offsets. For `times`, see [survival_losses].
#' @param ... For `PFI()`, nothing: later arguments go by name. For
#'   `pfi_importance()`, named arguments of `PFI()`, [importance()] and [importance_cv()].
#' @param n_permutations A count, or `Inf` for the exact mean over all pairs of
#'   row and donor. `Inf` needs a loss that has a value for each row.
#' @param features_groups Column names to score singly, or a named list of groups,
#'   each of names or positions in `X`. Groups may overlap. The default is the
#'   model's predictors if it names them, or else every column that is not the
#'   outcome, the weights, the strata or the offset.
#' @param random_state A whole number that fixes the result and leaves R's random
#'   stream alone. By default one is drawn from that stream, so `set.seed()` works.
#' @param n_jobs The number of Rust threads; by default, the available cores.
#'   Results do not depend on it.
#' @param engine `"predict"` calls the model in R. `"native"` evaluates it in Rust,
#'   or explains why it cannot. `"auto"` goes native where that reproduces the
#'   model's own predictions.
#' @param statistical_test `NULL`, `"ttest"`, `"wilcoxon"`, `"hrt"`, or a function that
#'   takes one value per row, whose mean is the importance, and returns a p-value or an
#'   `htest`. For `PFI` a test only asks whether this model leans on the feature.
#'   To ask whether the feature matters given the others, use [CFI()].
#' @inheritParams importance
#' @return `PFI()` returns a `pfi_method`, and `pfi_importance()` a [pfi_result].
#' @seealso `vignette("pfi")`
#' @examples
#' model <- lm(mpg ~ wt + hp + qsec, mtcars)
#' pfi_importance(model, mtcars, random_state = 1)
#'
#' groups <- list(weight = "wt", speed = c("hp", "qsec"))
#' PFI(model, loss = "mae", features_groups = groups) |> importance(mtcars, "mpg")
#' @export
PFI <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  n_permutations = 50,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  engine = "auto",
  statistical_test = NULL
) {
  check_no_dots(...)
  new_method(
    "PFI",
    estimator,
    loss,
    method,
    n_permutations = n_permutations,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    engine = engine,
    statistical_test = statistical_test
  )
}

#' @rdname PFI
#' @export
pfi_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(PFI, estimator, X, y, ...)
}

#' @export
method_traits.pfi_pfi <- function(object) {
  new_traits(function(object, request) {
    measure_perturbed(object, new_problem(object, request, swaps = TRUE), request)
  })
}
