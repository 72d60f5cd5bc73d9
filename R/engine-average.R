# Averages a model's predictions over a background, through its predict function.

# Returns `function(unknown)`. For those groups of the `task`, it gives the weighted sums of the
# predictions by row, output and part of the `background`.
average_by_predict <- function(problem, scoring, task, background, frame = parent.frame()) {
  view <- problem$view
  calls <- batch_calls(problem, scoring, task, frame)
  labels <- label_count(scoring$target)
  outputs <- max(labels, NCOL(scoring$baseline))
  weights <- background$weights * outer(background$parts, seq_len(max(background$parts)), "==")
  submit <- function(unknown, rows, donors) {
    segment <- list(group = unknown, donors = donors)
    calls$submit(list(rows = rows, segments = list(segment)))
  }
  collect <- function(handle) {
    values <- calls$collect(handle)
    if (labels > 0) outer(values, seq_len(labels) - 1, "==") else values
  }
  queue <- list(submit = submit, collect = collect, window = calls$window)
  function(unknown) {
    if (is.null(calls$size)) {
      return(average_copies(queue, unknown, background$rows, weights, nrow(view$data)))
    }
    columns <- unlist(task$members[unknown])
    # Rows that agree on all that is left of them need predicting once, and so do donors.
    own <- value_keys(view$data, setdiff(view$inputs, columns))
    own <- if (is.null(view$offset)) {
      own
    } else {
      vctrs::vec_group_id(quick_frame(own = own, offset = view$offset))
    }
    lent <- value_keys(take_rows(view$data, background$rows), columns)
    sums <- average_distinct(
      queue,
      unknown,
      which(!duplicated(own)),
      background$rows[!duplicated(lent)],
      rowsum(weights, lent),
      c(rows = length(own), outputs = outputs, batch = calls$size)
    )
    sums[own, , drop = FALSE]
  }
}

# Each of `rows` meets each of `donors`, which have a row of `weights` each.
average_distinct <- function(queue, unknown, rows, donors, weights, sizes) {
  runs <- function(count, most) split(seq_len(count), ceiling(seq_len(count) / max(1, floor(most))))
  row_runs <- runs(length(rows), sizes[["batch"]])
  donor_runs <- runs(length(donors), sizes[["batch"]] / length(row_runs[[1]]))
  own <- rep(row_runs, each = length(donor_runs))
  lent <- rep(donor_runs, length(row_runs))
  sums <- matrix(0, length(rows), sizes[["outputs"]] * ncol(weights))
  give <- function(index) {
    taken <- rows[own[[index]]]
    given <- donors[lent[[index]]]
    # Whole copies are cheaper to build.
    receivers <- if (length(taken) < sizes[["rows"]]) rep(taken, length(given))
    queue$submit(unknown, receivers, rep(given, each = length(taken)))
  }
  take <- function(index, values) {
    dim(values) <- c(length(own[[index]]), length(lent[[index]]), sizes[["outputs"]])
    by_donor <- matrix(aperm(values, c(1, 3, 2)), ncol = length(lent[[index]]))
    added <- by_donor %*% weights[lent[[index]], , drop = FALSE]
    sums[own[[index]], ] <<- sums[own[[index]], ] + as.vector(added)
  }
  run_queued(queue, length(own), give, take)
  sums
}

# For a model that looks at its whole batch: each call is one copy of the data, in which the rows
# meet different donors, so that every column keeps about its distribution.
average_copies <- function(queue, unknown, donors, weights, rows) {
  met <- function(index) (seq_len(rows) + index) %% length(donors) + 1
  sums <- 0
  take <- function(index, values) {
    sums <<- sums + apply(weights[met(index), , drop = FALSE], 2, `*`, values)
  }
  run_queued(
    queue,
    length(donors),
    function(index) queue$submit(unknown, NULL, donors[met(index)]),
    take
  )
  sums
}
