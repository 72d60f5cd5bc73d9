# What the core needs to know, whatever the engine, and what it gives back.

# How a `sample` is perturbed, and what is kept. `count` is the number of permutations, or 0.
new_plan <- function(sample, request, count, test, losses, n_groups) {
  rows <- sample$size
  permutations <- request$permutations
  if (!is.null(permutations)) {
    permutations <- check_permutations(permutations, rows, sample$strata, sample$dropped)
    count <- ncol(permutations)
  }
  whole_sample <- loss_names(losses)[!vapply(losses, `[[`, TRUE, "per_row")]
  asked <- c("n_permutations = Inf", "keep_rows = TRUE")[c(is.infinite(count), request$keep_rows)]
  if (length(whole_sample) > 0 && length(asked) > 0) {
    stop_pfi(
      "loss",
      "{.code {asked}} needs a loss with a value for each row, which {.val {unique(whole_sample)}}
       lack{?s/}."
    )
  }
  if (identical(test, "hrt") && (is.infinite(count) || !is.null(request$clusters))) {
    stop_pfi(
      "argument",
      "The test {.val hrt} ranks the loss among those of draws for independent rows, so it takes
       neither {.code n_permutations = Inf} nor {.arg clusters}."
    )
  }
  keeps_values <- needs_sample(test) || request$is_fold
  kept <- c(
    n_permutations = if (is.finite(count)) count,
    keep_rows = rows * request$keep_rows,
    statistical_test = rows * (keeps_values || identical(test, "gcm"))
  )
  check_kept_values(kept * n_groups * length(losses))
  list(
    rows = rows,
    weights = sample$weights,
    strata = sample$strata,
    clusters = sample$clusters,
    seed = request$seed,
    n_permutations = as.double(count),
    permutations = permutations,
    keep_rows = request$keep_rows,
    keep_pseudo_values = keeps_values || request$keep_rows,
    needs_references = identical(test, "gcm")
  )
}

# Whether `test` (a name, a function or NULL) needs a value for each row.
needs_sample <- function(test) {
  is.function(test) || identical(test, "wilcoxon")
}

check_kept_values <- function(kept) {
  if (sum(kept) > limits$kept_values) {
    stop_pfi(
      "limit",
      "With this {.arg {names(which.max(kept))}} the result would hold {big_number(sum(kept))}
       values; the most is {big_number(limits$kept_values)}."
    )
  }
}

# Some groups for one engine: their `members` in the view, each one's `samplers` or NULL, and the
# `memory` and `n_jobs` that it may use.
new_task <- function(members, samplers, memory, n_jobs) {
  as.list(environment())
}

# Labels have no mean, so the core is told how many there are, and keeps their shares.
label_count <- function(target) {
  if (target$meaning == "class") length(target$classes) else 0
}

# One call of the core: a `plan` for some `losses`, with each group's `samplers` or NULL.
new_job <- function(plan, losses, samplers = NULL, memory = memory_budget(), exact_limit = 0) {
  c(
    plan,
    list(
      losses = losses,
      samplers = samplers,
      memory = memory,
      exact_limit = exact_limit,
      foreign = function(index, predictions) losses[[index]]$evaluate(predictions)
    )
  )
}

# The core's `estimates` for the groups and losses at some positions, and the `engine` that ran.
# `references` holds each group's prediction without it in turn, if the test needs that.
new_part <- function(estimates, groups, losses, engine, references = estimates$mean_prediction) {
  force(references)
  estimates$mean_prediction <- NULL
  as.list(environment())
}

# The references in `parts`, by scoring and group. `slots` are the positions of each one's losses.
part_references <- function(parts, slots) {
  lapply(slots, function(slots) {
    own <- Filter(function(part) identical(part$losses, slots), parts)
    each <- lapply(own, function(part) {
      values <- matrix(part$references, ncol = length(part$groups))
      lapply(seq_along(part$groups), function(group) values[, group])
    })
    do.call(c, each)[order(unlist(lapply(own, `[[`, "groups")))]
  })
}

# The estimates of all `parts`, by group and then by loss.
merge_parts <- function(parts) {
  if (length(parts) == 1) {
    return(parts[[1]]$estimates)
  }
  n_losses <- max(unlist(lapply(parts, `[[`, "losses")))
  cells <- unlist(lapply(parts, function(part) {
    outer(part$losses, (part$groups - 1) * n_losses, "+")
  }))
  lapply(rlang::set_names(names(parts[[1]]$estimates)), function(name) {
    values <- unlist(lapply(parts, function(part) part$estimates[[name]]), use.names = FALSE)
    as.vector(matrix(values, ncol = length(cells))[, order(cells)])
  })
}

# The rise in loss from the `baseline` to each of several other predictions, which `predict(group)`
# gives for the groups with these `names`. `slots` are the positions of the `losses`.
paired_parts <- function(plan, losses, slots, baseline, names, predict, engine) {
  job <- new_job(plan, losses)
  lapply(runs_within_budget(rep(16 * length(baseline), length(names))), function(groups) {
    after <- unlist(lapply(groups, predict), use.names = FALSE)
    estimates <- from_core(
      core_paired_importance(job, baseline, after),
      names[groups],
      loss_names(losses)
    )
    new_part(estimates, groups, slots, engine, if (plan$needs_references) after)
  })
}
