#' Leave-one-covariate-in importance
#'
#' [fit()] trains the learner on each feature or group alone. Its importance is the loss of the best
#' constant for the training rows minus that model's loss. This measures what a feature tells by
#' itself, whatever the others also tell. It misses one that matters only together with others.
#' A learner that overfits one column, as a deep forest does, can do worse than the constant: the
#' importance is then negative, even where the test finds that the feature tells something.
#'
#' Score on rows that were not used in `fit()`. `loci_importance()` and [importance_cv()] do that by
#' cross-fitting. The learner is given columns as for [LOCO()], and the printed baseline is the loss
#' of its fit on all features.
#'
#' The default test, `"gcm"`, asks whether the outcome covaries with the refit's prediction, which
#' it cannot if the feature is independent of the outcome. A model with an offset is refused, as
#' that alone would beat a constant.
#'
#' @inheritParams LOCO
#' @param ... For `LOCI()`, nothing: later arguments go by name. For `loci_importance()`, named
#'   arguments of `LOCI()`, [importance()] and [importance_cv()].
#' @return `LOCI()` returns a `pfi_method`, and `loci_importance()` a [pfi_result].
#' @seealso `vignette("correlated-features")`
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' LOCI(learner) |> fit(quakes[1:700, ], "mag") |> importance(quakes[701:1000, ], "mag")
#' @export
LOCI <- function(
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
    "LOCI",
    estimator,
    loss,
    method,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    statistical_test = statistical_test
  )
}

#' @rdname LOCI
#' @export
loci_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(LOCI, estimator, X, y, ...)
}

#' @export
method_traits.pfi_loci <- function(object) {
  new_traits(measure_loci, fit_loci, refuses = c("strata", "permutations", "offset"))
}

fit_loci <- function(object, training) {
  located <- training_groups(object, training)
  view <- located$view
  others <- setdiff(view$source[view$inputs], c(view$features, training$reserved))
  if (!is.null(training$offset) || length(others) > 0) {
    stop_pfi(
      "offset",
      "{.fn LOCI} compares with a constant, so the model must not have an offset, strata or other
       inputs that are not features."
    )
  }
  left_out <- lapply(located$positions, function(group) setdiff(view$features, group))
  list(
    constants = training_constants(object, training),
    refits = train_refits(object, training, left_out, "with only")
  )
}

# The best constant prediction for the training rows, by scoring and loss.
training_constants <- function(object, training) {
  # As for a fold, nothing is said about these being the training rows.
  request <- new_request(
    training_features(training),
    training$seed,
    training$y,
    training$weights,
    is_fold = TRUE
  )
  object$features_groups <- NULL
  problem <- suppressMessages(new_problem(object, request))
  lapply(problem$scorings, function(scoring) {
    lapply(
      scoring$losses,
      best_constant,
      scoring$target,
      NCOL(scoring$baseline),
      problem$sample$weights,
      is_exact = TRUE
    )
  })
}

measure_loci <- function(object, request) {
  problem <- new_problem(object, request)
  names <- names(object$refits)
  all <- all_losses(problem$scorings)
  plan <- new_plan(problem$sample, request, 0, object$statistical_test, all$losses, length(names))
  refitted <- refit_predictor(object, problem, request, "with only")
  by_scoring <- function(scoring, slots, constants) {
    lapply(seq_along(names), function(group) {
      alone <- refitted(group, scoring)
      # Each loss has a constant of its own.
      compare <- function(loss, constant) {
        outcome <- core_paired_importance(
          new_job(plan, list(loss)),
          alone,
          rep(constant, each = plan$rows)
        )
        from_core(outcome, names[group], loss$name)
      }
      estimates <- do.call(Map, c(list(c), Map(compare, scoring$losses, constants)))
      new_part(estimates, group, slots, "predict", if (plan$needs_references) alone)
    })
  }
  parts <- do.call(c, Map(by_scoring, problem$scorings, all$slots, object$constants))
  nothing <- view_adjustment(problem$view, integer())
  problem_measurement(object, problem, plan, problem$groups[names], nothing, parts, scale = "alone")
}
