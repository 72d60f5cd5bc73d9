#' Leave-one-covariate-out importance
#'
#' [fit()] trains the learner once on all features and once without each feature
#' or group. [importance()] then compares the models row by row. This measures
#' whether a feature is needed, since a refit can make up for it with others.
#'
#' Score on rows that were not used in `fit()`. `loco_importance()` and
#' [importance_cv()] do that by cross-fitting.
#'
#' A learner function gets `X` without the group's columns, so it must not name
#' them: write `y ~ .`. A workflow's formula loses the group's terms. A recipe
#' gets the columns shuffled and under another role, and so does any learner that
#' would have no column left. Refits run on mirai's daemons if there are any.
#'
#' The importance compares two fitted models, so it is also positive for a redundant
#' feature that merely suits the learner, as a product of two others suits `lm`. The
#' default test is not misled by that; see [CFI()].
#'
#' Under squared error and a perfect learner, the importance is the total Sobol
#' index; see [as_sobol()].
#'
#' @inheritParams CFI
#' @param estimator A learner: `function(X, y)` returning a fitted model, or an
#'   untrained parsnip spec, workflow or mlr3 learner.
#' @param ... For `LOCO()`, nothing: later arguments go by name. For
#'   `loco_importance()`, named arguments of `LOCO()`, [importance()] and [importance_cv()].
#' @return `LOCO()` returns a `pfi_method`, and `loco_importance()` a [pfi_result].
#' @seealso `vignette("correlated-features")`
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' LOCO(learner) |> fit(quakes[1:700, ], "mag") |> importance(quakes[701:1000, ], "mag")
#' @export
LOCO <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  statistical_test = "gcm"
) {
  check_no_dots(...)
  new_refit_method(
    "LOCO",
    estimator,
    loss,
    method,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    statistical_test = statistical_test
  )
}

#' @rdname LOCO
#' @export
loco_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(LOCO, estimator, X, y, ...)
}

#' @export
method_traits.pfi_loco <- function(object) {
  new_traits(measure_loco, fit_loco, refuses = c("strata", "permutations"))
}

fit_loco <- function(object, training) {
  list(
    refits = train_refits(object, training, training_groups(object, training)$positions, "without")
  )
}

measure_loco <- function(object, request) {
  problem <- new_problem(object, request)
  names <- names(object$refits)
  all <- all_losses(problem$scorings)
  plan <- new_plan(problem$sample, request, 0, object$statistical_test, all$losses, length(names))
  refitted <- refit_predictor(object, problem, request, "without")
  parts <- Map(
    function(scoring, slots) {
      predict <- function(group) refitted(group, scoring)
      paired_parts(plan, scoring$losses, slots, scoring$baseline, names, predict, "predict")
    },
    problem$scorings,
    all$slots
  )
  groups <- problem$groups[names]
  adjustment <- view_adjustment(
    problem$view,
    conditioning_inputs(problem$view, problem$groups, object$method)
  )
  problem_measurement(
    object,
    problem,
    plan,
    groups,
    adjustment,
    do.call(c, parts),
    sobol_multiple = 1
  )
}
