# Readies SAGE for the core, natively or through the model's predict function.

# All the groups that share the loss: those `asked` for, and each other feature alone. They stand in
# the order of their columns' names, so that a value does not depend on which others are reported.
# Returns their `members` in the view, and the `positions` of those asked for.
sage_players <- function(problem) {
  asked <- problem$members
  taken <- unlist(problem$groups, use.names = FALSE)
  repeated <- taken[duplicated(taken)]
  shared <- names(Filter(function(group) any(group %in% repeated), problem$groups))
  if (length(shared) > 0) {
    stop_pfi(
      "argument",
      "{.fn SAGE} shares the loss out, so groups must not overlap, as {.field {shared}} do."
    )
  }
  view <- problem$view
  others <- match(setdiff(view$features, taken), view$source)
  members <- c(asked, as.list(others[!is.na(others)]))
  # Names do not move with the user's column order.
  ranks <- order(order(column_names(view$data), method = "radix"))
  first <- vapply(members, function(group) min(ranks[group], Inf), 1)
  order <- order(first)
  list(members = members[order], positions = match(seq_along(asked), order))
}

# The `rows` of a background, their `weights` and their `parts`: all that have weight, or a sample
# of so many. That takes one row from each equal step of weight along the sorted `baseline`, so its
# mean prediction is nearly that of all rows.
sage_background <- function(baseline, weights, size, seed) {
  weights <- weights %||% rep(1, NROW(baseline))
  rows <- which(weights > 0)
  if (length(rows) <= size) {
    return(list(rows = rows, weights = weights[rows] / sum(weights), parts = rep(1L, length(rows))))
  }
  start_stream(seed, purpose = 6)
  # The library's last bits can move with the batch.
  rows <- rows[order(signif(cbind(baseline)[rows, 1], 6), stats::runif(length(rows)))]
  steps <- (seq_len(size) - stats::runif(size)) / size * sum(weights)
  rows <- rows[findInterval(steps, cumsum(weights[rows])) + 1]
  count <- min(size, background_parts)
  parts <- as.vector(replicate(ceiling(size / count), sample.int(count)))[seq_len(size)]
  list(rows = rows[order(parts)], weights = rep(1 / size, size), parts = sort(parts))
}

background_parts <- 10
default_background <- 100

# The core's outcome for one `scoring`, with the `engine` that ran and the `reason` if not native.
run_sage <- function(problem, scoring, plan, players, settings) {
  background <- function(size) sage_background(scoring$baseline, plan$weights, size, plan$seed)
  design <- list(
    n_orderings = settings$n_orderings,
    most_orderings = limits$orderings,
    most_groups = limits$subset_groups,
    background = background(settings$n_background %||% default_background),
    all_rows = if (is.null(settings$n_background)) background(Inf),
    labels = label_count(scoring$target),
    reported = players$positions
  )
  members <- players$members
  task <- new_task(members, vector("list", length(members)), memory_budget(), settings$n_jobs)
  job <- new_job(plan, scoring$losses, task$samplers)
  finish <- function(outcome, engine) {
    c(from_core(outcome, losses = loss_names(scoring$losses)), engine = engine)
  }
  native <- if (settings$engine != "predict") {
    or_callback(settings, {
      planned <- plan_native(problem, scoring, members)
      is_shared <- shares_columns(planned$import$columns, members, ncol(problem$view$data))
      if (!is.null(planned$reason) || any(is_shared)) {
        native_decline(planned$reason %||% "some of the model's columns mix features")
      }
      engine <- core_engine(problem, scoring, job, task, planned$import)
      finish(core_native_sage(job, design, engine, core_control(task$n_jobs)), "native")
    })
  }
  if (!is.null(native$estimates)) {
    return(native)
  }
  pairs <- as.double(plan$rows) * length(design$background$rows)
  design$most_groups <- min(design$most_groups, max(2, floor(log2(limits$exact_callback / pairs))))
  engine <- list(
    baseline = scoring$baseline,
    is_read = lengths(members) > 0,
    average = average_by_predict(problem, scoring, task, design$background)
  )
  c(finish(core_callback_sage(job, design, engine, core_control(task$n_jobs)), "predict"), native)
}
