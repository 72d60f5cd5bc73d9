#' Shapley additive global importance
#'
#' SAGE shares a model's skill out among its features. Correlated features split what they have in
#' common, and the values add up to the loss of the mean prediction minus the model's loss.
#' `sage_importance()` cross-fits a learner.
#'
#' To predict with some features unknown, a row takes their values from a background row, all
#' together. Those predictions are averaged over the background, and then the loss is taken. A
#' feature's value is the mean fall in that loss when it becomes known, over the orders in which the
#' features can arrive (Covert, Lundberg and Lee, 2020). One that the model never reads scores
#' exactly 0. Case weights apply to the background too. Predicted classes are averaged as votes.
#'
#' Features outside `features_groups` take their shares singly, and are not reported.
#'
#' @section Orderings:
#' Orderings are drawn in pairs, one the reverse of the other. By default they are drawn until the
#' ranking is settled: each gap between neighbours is two standard errors wide, or its standard
#' error is under 0.5% of the largest value. The least is 16, and the most 512.
#'
#' For an additive model under squared error, one pair gives the exact values,
#' `2 cov(y, g) - cov(f, g)` for the term `g` and the prediction `f`. Otherwise `n_orderings = Inf`
#' visits all subsets of the features that the model reads, if those are at most 15.
#'
#' @section Background:
#' All rows are the background where that is cheap: on a native engine, if predictions are linear in
#' the scores, as in regression and in forests of probabilities, or an additive model has a log
#' link. Otherwise 100 rows are sampled, evenly along the predictions. The values then add up only
#' nearly. `mc_error` covers the orderings and that sample, and `std_error` includes it.
#'
#' @inheritParams PFI
#' @param ... For `SAGE()`, nothing: later arguments go by name. For `sage_importance()`, named
#'   arguments of `SAGE()`, [importance()] and [importance_cv()].
#' @param n_orderings A count, `Inf` for exact values, or `NULL` to settle the ranking.
#' @param n_background The number of background rows, `Inf` for all, or `NULL` for the default.
#' @param features_groups Column names to score singly, or a named list of groups, each of names or
#'   positions in `X`. Groups must not overlap.
#' @param statistical_test `NULL`, `"ttest"`, `"wilcoxon"`, or a function as for [PFI()].
#' @return `SAGE()` returns a `pfi_method`, and `sage_importance()` a [pfi_result].
#' @references Covert, I., Lundberg, S. and Lee, S.-I. (2020). Understanding global feature
#'   contributions with additive importance measures. *NeurIPS* 33.
#' @seealso `vignette("correlated-features")`
#' @examples
#' model <- lm(mag ~ ., quakes[1:700, ])
#' sage_importance(model, quakes[701:1000, ])
#' @export
SAGE <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  n_orderings = NULL,
  n_background = NULL,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  engine = "auto",
  statistical_test = NULL
) {
  check_no_dots(...)
  if (!is.null(n_orderings) && !identical(n_orderings, Inf)) {
    check_count(n_orderings, "n_orderings", highest = limits$permutations)
  }
  if (!is.null(n_background) && !identical(n_background, Inf)) {
    check_count(n_background, "n_background", 2)
  }
  new_method(
    "SAGE",
    estimator,
    loss,
    method,
    n_orderings = n_orderings,
    n_background = n_background,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    engine = engine,
    statistical_test = statistical_test
  )
}

#' @rdname SAGE
#' @export
sage_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(SAGE, estimator, X, y, ...)
}

#' @export
method_traits.pfi_sage <- function(object) {
  new_traits(measure_sage, refuses = c("strata", "permutations"))
}

measure_sage <- function(object, request) {
  problem <- new_problem(object, request)
  players <- sage_players(problem)
  all <- all_losses(problem$scorings)
  plan <- new_plan(
    problem$sample,
    request,
    0,
    object$statistical_test,
    all$losses,
    length(problem$groups)
  )
  check_kept_values(c(X = as.double(plan$rows) * length(players$members) * length(all$losses)))
  runs <- lapply(
    problem$scorings,
    run_sage,
    problem = problem,
    plan = plan,
    players = players,
    settings = object
  )
  parts <- Map(
    function(run, slots) new_part(run$estimates, seq_along(problem$groups), slots, run$engine),
    runs,
    all$slots
  )
  gathered <- function(name) unlist(lapply(runs, `[[`, name))
  drawn <- gathered("n_orderings")
  problem_measurement(
    object,
    problem,
    plan,
    problem$groups,
    NULL,
    parts,
    engine_reason = gathered("reason")[1],
    scale = "share",
    shapley = new_shapley(
      drawn,
      gathered("is_settled"),
      gathered("n_background"),
      sum((plan$weights %||% rep(1, plan$rows)) > 0)
    ),
    no_interval = if (min(drawn) <= 2) "orderings"
  )
}
