# Each method's measurement. `request` holds the arguments of `importance()`, and the seed.
measure <- function(object, request) {
  UseMethod("measure")
}

#' @export
measure.pfi_pfi <- function(object, request) {
  measure_perturbed(object, new_problem(object, request), request)
}

# Runs the engines on a problem. Conditional sampling gives `draws`, from `sampler_source()`.
measure_perturbed <- function(object, problem, request, draws = NULL) {
  job <- new_job(object, problem, request)
  all <- seq_along(problem$groups)
  runs <- if (is.null(draws)) list(all) else runs_within_budget(draws$bytes * job$rows)
  job$memory <- job$memory / if (length(runs) > 1) 2 else 1
  native <- if (object$engine != "predict") plan_native(problem, object, !is.null(draws))
  parts <- list()
  for (groups in runs) {
    job$samplers <- vector("list", length(all))
    if (!is.null(draws)) {
      job$samplers[groups] <- draws$make(groups)
    }
    chosen <- intersect(groups, native$groups)
    if (length(chosen) > 0) {
      native <- try_native(native, problem, job, chosen, object)
      parts <- c(parts, native$part)
    }
    rest <- setdiff(groups, native$groups)
    if (length(rest) > 0) {
      parts <- c(
        parts,
        list(list(
          engine = "predict",
          groups = rest,
          estimates = run_callback(problem, job, rest, object)
        ))
      )
    }
  }
  field <- function(name) lapply(parts, `[[`, name)
  details <- list(engine = engine_label(field("engine")), engine_reason = native$reason)
  new_result(object, problem, job, merge_estimates(field("estimates"), field("groups")), details)
}

engine_label <- function(engines) {
  paste(intersect(c("native", "predict"), unlist(engines)), collapse = " and ")
}

# Puts together the `parts` that the core returned for several sets of `groups`.
merge_estimates <- function(parts, groups) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  positions <- order(unlist(groups))
  lapply(rlang::set_names(names(parts[[1]])), function(name) {
    values <- unlist(lapply(parts, `[[`, name), use.names = FALSE)
    as.vector(matrix(values, ncol = length(positions))[, positions])
  })
}

# Refuses the arguments of `importance()` that a method has no use for.
refuse_arguments <- function(object, request, names) {
  given <- names[
    !vapply(request[names], function(value) is.null(value) || isFALSE(value), logical(1))
  ]
  if (length(given) > 0) {
    stop_pfi("argument", "{.fn {object$name}} does not take {.arg {given}}.")
  }
}

# What the core needs to know of a problem, whatever the engine.
new_job <- function(object, problem, request) {
  rows <- length(problem$rows)
  count <- object$n_permutations %||% 0
  permutations <- request$permutations
  if (!is.null(permutations)) {
    permutations <- check_permutations(permutations, rows, problem$strata, problem$dropped)
    count <- ncol(permutations)
  }
  whole_sample <- loss_names(problem)[!vapply(problem$losses, `[[`, TRUE, "per_row")]
  asked <- c("n_permutations = Inf", "keep_rows = TRUE")[c(is.infinite(count), request$keep_rows)]
  if (length(whole_sample) > 0 && length(asked) > 0) {
    stop_pfi(
      "loss",
      "{.code {asked}} needs a loss with a value for each row, which {.val {unique(whole_sample)}}
       lack{?s/}."
    )
  }
  kept <- c(
    n_permutations = if (is.finite(count)) count,
    keep_rows = rows * request$keep_rows,
    statistical_test = rows * needs_sample(object$statistical_test)
  )
  kept <- kept * length(problem$groups) * length(problem$losses)
  if (sum(kept) > limits$kept_values) {
    stop_pfi(
      "limit",
      "With this {.arg {names(which.max(kept))}} the result would hold {big_number(sum(kept))}
       values; the most is {big_number(limits$kept_values)}."
    )
  }
  list(
    rows = rows,
    losses = problem$losses,
    weights = problem$weights,
    strata = problem$strata,
    seed = problem$seed,
    n_permutations = as.double(count),
    permutations = permutations,
    keep_rows = request$keep_rows,
    keep_pseudo_values = needs_sample(object$statistical_test),
    memory = memory_budget(),
    foreign = function(index, predictions) problem$losses[[index]]$evaluate(predictions)
  )
}
