#' Conditional feature importance
#'
#' Like [PFI()], but each feature is redrawn from its distribution given the other
#' features. That keeps the rows realistic, and measures only what a feature adds
#' to the rest. [fit()] learns the distributions, so it is required.
#' `cfi_importance()` cross-fits a learner. With a fitted model it learns the
#' distributions on `X`, which should be rows that the model has not seen.
#'
#' A continuous feature gets its prediction plus the residual of a donor row,
#' scaled to its own spread. A categorical one is drawn from its predicted
#' probabilities. Numbers with at most ten values count as categories. Draws keep
#' the column's type and stay within its observed range, and a missing number stays
#' missing.
#'
#' The default sampler is a ridge regression on the model's other inputs, with
#' splines of those that show a curve. Small networks add interactions and a
#' changing spread where they predict left-out rows better. With over 500 columns
#' or 2,000 categories, each feature is predicted from the 32 closest to it.
#'
#' @section Relative importance:
#' With a `conditioning_set`, each feature is drawn given only those columns, less its
#' own. That measures what the model gets from it beyond them. They need not be inputs
#' of the model. With none left to condition on, as for `character()`, it is [PFI()].
#' The default test then adjusts for the same columns.
#'
#' @section Tests:
#' The default, `"gcm"`, is a generalised covariance measure. It asks whether the
#' outcome and the prediction covary once both are adjusted for the other features,
#' and so holds when the sampler, the model or the refit is imperfect. It gives no
#' p-value for a censored outcome, or with over 100 `strata`. No such test holds
#' for all data: a feature that is an intricate function of many others can still
#' be rejected.
#'
#' `"ttest"` and `"wilcoxon"` test the rows' rises in loss. `"hrt"`, the holdout
#' randomisation test, ranks the loss among those of the draws, so its least
#' p-value is `1 / (n_permutations + 1)`. These three take the sampler as right.
#'
#' @section Sobol indices:
#' Under squared error and a perfect model, the importance is twice the total
#' Sobol index; see [as_sobol()].
#'
#' @inheritParams PFI
#' @param ... For `CFI()`, nothing: later arguments go by name. For
#'   `cfi_importance()`, named arguments of `CFI()`, [importance()] and [importance_cv()].
#' @param statistical_test `"gcm"`, `"ttest"`, `"wilcoxon"`, for `CFI()` `"hrt"`,
#'   `NULL`, or a function that takes one value per row or cluster, whose mean is
#'   the importance, and returns a p-value or an `htest`.
#' @param imputation_model_continuous,imputation_model_categorical Learners to
#'   predict each kind of feature from the others, or `NULL` for the default. The
#'   categorical one must give probabilities.
#' @param conditioning_set The names of the columns to condition on, or `NULL` for all
#'   the model's other inputs.
#' @return `CFI()` returns a `pfi_method`, and `cfi_importance()` a [pfi_result].
#' @seealso `vignette("correlated-features")`
#' @examples
#' train <- airquality[seq(1, 153, 2), ]
#' test <- airquality[seq(2, 153, 2), ]
#' model <- lm(Temp ~ Wind + Month + Day, train)
#' CFI(model, random_state = 1) |> fit(train) |> importance(test)
#' @export
CFI <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  n_permutations = 50,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  engine = "auto",
  statistical_test = "gcm",
  imputation_model_continuous = NULL,
  imputation_model_categorical = NULL,
  conditioning_set = NULL
) {
  check_no_dots(...)
  check_conditioning_set(conditioning_set)
  learners <- list(
    continuous = imputation_model_continuous,
    categorical = imputation_model_categorical
  )
  for (kind in names(Filter(function(one) !is.null(one) && !is_learner(one), learners))) {
    stop_argument(paste0("imputation_model_", kind), "a learner or NULL", learners[[kind]])
  }
  new_method(
    "CFI",
    estimator,
    loss,
    method,
    n_permutations = n_permutations,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    engine = engine,
    statistical_test = statistical_test,
    sampler_learners = learners,
    conditioning_set = conditioning_set
  )
}

#' @rdname CFI
#' @export
cfi_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(CFI, estimator, X, y, ...)
}

#' @export
method_traits.pfi_cfi <- function(object) {
  if (is.null(object$conditioning_set)) {
    new_traits(measure_cfi, fit_cfi)
  } else {
    new_traits(measure_relative, fit_relative)
  }
}

fit_cfi <- function(object, training) {
  located <- training_groups(object, training)
  view <- located$view
  inputs <- sampled_inputs(view, located$positions, object$method)
  columns <- lapply(columns_at(view$data, inputs), unlabel)
  members <- lapply(located$members, function(group) which(inputs %in% group))
  list(
    samplers = fit_samplers(
      columns,
      members,
      object$sampler_learners,
      object$n_jobs,
      training$seed
    ),
    # Any column may yet be named as the outcome, or the weights, and then has to be unlearnt.
    sampler_data = if (
      is.function(object$method) || is.null(bind_model(object$estimator)$adapter$inputs$features)
    ) {
      columns
    }
  )
}

measure_cfi <- function(object, request) {
  problem <- new_problem(object, request)
  inputs <- sampled_inputs(problem$view, problem$groups, object$method)
  samplers <- object$samplers
  unlearnt <- setdiff(
    intersect(names(object$sampler_data), colnames(request$X)[problem$reserved]),
    names(inputs)
  )
  if (length(unlearnt) > 0) {
    samplers <- refit_samplers(object, unlearnt, names(problem$groups), request$seed)
  }
  inputs <- inputs[match_columns(
    names(samplers$descriptions),
    vctrs::new_data_frame(as.list(inputs)),
    NULL
  )]
  draws <- sampler_source(samplers, problem$view$data, inputs, object$n_jobs, request$seed)
  measure_perturbed(
    object,
    problem,
    request,
    draws,
    view_adjustment(problem$view, inputs),
    sobol_multiple = 2
  )
}

# The samplers for the groups with these `names`, had `fit()` not seen the columns `left_out`.
refit_samplers <- function(object, left_out, names, seed) {
  columns <- object$sampler_data
  kept <- which(!names(columns) %in% left_out)
  members <- map_groups(object$samplers$members[names], match(seq_along(columns), kept))
  fit_samplers(columns[kept], members, object$sampler_learners, object$n_jobs, seed)
}

# The named positions in a view's data of the columns that draws are conditioned on.
sampled_inputs <- function(view, groups, method) {
  check_dense(view)
  conditioning_inputs(view, groups, method)
}
