# Turns a problem into a measurement.

# The measurement of perturbing a `problem`. With `draws`, the `adjustment` holds the columns that
# they are conditioned on. `...` goes to `new_info()`.
measure_perturbed <- function(object, problem, request, draws = NULL, adjustment = NULL, ...) {
  losses <- all_losses(problem$scorings)$losses
  members <- draws$members %||% problem$members
  plan <- new_plan(
    problem$sample,
    request,
    object$n_permutations,
    object$statistical_test,
    losses,
    length(members)
  )
  ran <- run_engines(problem, plan, object[c("engine", "n_jobs")], draws)
  problem_measurement(
    object,
    problem,
    plan,
    lapply(members, function(group) problem$view$source[group]),
    adjustment,
    ran$parts,
    engine_reason = ran$reason,
    fixed_in_strata = fixed_in_strata(problem$view$data, members, problem$sample$strata),
    ...
  )
}

# The named positions in a view's data of the columns that the `groups` are held against.
conditioning_inputs <- function(view, groups, method) {
  # A predict function is given the outcome too, which must not leak in.
  if (is.function(method)) {
    view$inputs[view$source %in% c(view$features, unlist(groups))]
  } else {
    view$inputs
  }
}

view_adjustment <- function(view, inputs) {
  new_adjustment(view$data, inputs, view$source[inputs])
}

# The names of the groups whose `members` vary, but never within one of the `strata`.
fixed_in_strata <- function(data, members, strata) {
  if (is.null(strata)) {
    return(NULL)
  }
  first <- match(strata, strata)
  is_fixed <- function(group) {
    keys <- value_keys(data, group)
    all(keys == keys[first]) && any(keys != keys[1])
  }
  names(Filter(is_fixed, Filter(length, members)))
}

# The measurement of the core's `parts` for the `groups`, which are named positions in `X`.
problem_measurement <- function(
  object,
  problem,
  plan,
  groups,
  adjustment,
  parts,
  ...,
  no_interval = NULL
) {
  all <- all_losses(problem$scorings)
  parameters <- problem$model$adapter$parameters
  # A fit with few free parameters leaves residuals that are nearly those of new rows.
  rows <- problem$sample$size + problem$sample$n_undrawn
  is_rigid <- isTRUE(rows >= 5 * parameters)
  sample_measurement(
    names(groups),
    parts,
    all$losses,
    problem$sample,
    plan,
    target_classes(problem$scorings[[1]]$target),
    if (plan$needs_references && !problem$on_training) {
      problem_evidence(
        problem,
        adjustment,
        groups,
        part_references(parts, all$slots),
        plan$n_permutations == 0
      )
    },
    method = object$name,
    assumptions = problem$assumptions,
    on_training = problem$on_training,
    fitted_share = if (problem$on_training && is_rigid) parameters / rows,
    no_test = if (problem$on_training) "training",
    no_interval = if (problem$on_training && !is_rigid) {
      "training"
    } else {
      no_interval %||% "whole_sample"
    },
    ...
  )
}
