# Unwraps what a Rust function returned: resumes a parked jump, raises a failure, or
# gives the value. `groups` and `losses` are the names for the core's positions.
from_core <- function(outcome, groups = NULL, losses = NULL) {
  if (!is.null(outcome$jump)) {
    .External(pfi_resume_jump, outcome$jump)
  }
  if (is.null(outcome$failure)) {
    return(outcome$value)
  }
  switch(
    outcome$failure,
    prediction = stop_pfi(
      "prediction",
      "Permuting {.field {groups[outcome$group]}} gave a prediction that is missing or not finite.",
      i = "If the model needs it to agree with other columns, group them in {.arg features_groups}."
    ),
    loss = stop_pfi(
      "loss",
      "Loss {.val {losses[outcome$loss]}} is not finite after permuting
       {.field {groups[outcome$group]}}."
    ),
    exact = stop_pfi(
      "limit",
      "{.code n_permutations = Inf} needs over {big_number(outcome$pairs)} predictions here.",
      i = "That is past the limit in {.code ?pfi}. Give a count, or use fewer rows."
    ),
    average = stop_pfi(
      "prediction",
      "With some features taken from other rows, a prediction or the loss
       {.val {losses[outcome$loss]}} is missing or not finite.",
      i = "If the model needs some columns to agree, group them in {.arg features_groups}."
    ),
    groups = stop_pfi(
      "limit",
      "{.code n_orderings = Inf} visits all subsets of the features, so here it takes at most
       {outcome$most}, not {outcome$groups}.",
      i = "Leave {.arg n_orderings} out, or put the features in fewer groups."
    ),
    model = stop(declined(outcome$text)),
    stop_pfi("internal", "Internal error in pfi: {outcome$text}")
  )
}

# The threads and the progress bar for one call into Rust. The bar ends with `frame`.
core_control <- function(n_jobs, frame = parent.frame()) {
  list(threads = thread_count(n_jobs), progress = progress_reporter("Scoring", frame))
}

# Returns `function(done)`, which shows the share done once that has taken a while.
progress_reporter <- function(label, frame = parent.frame()) {
  force(frame)
  show_at <- proc.time()[[3]] + getOption("cli.progress_show_after", 2)
  bar <- NULL
  function(done) {
    is_new <- is.null(bar) && proc.time()[[3]] >= show_at
    if (is_new) {
      bar <<- cli::cli_progress_bar(label, total = 1000, current = FALSE, .envir = frame)
    }
    if (!is.null(bar)) {
      cli::cli_progress_update(set = floor(999 * done), id = bar, force = is_new)
    }
  }
}

# `n_jobs` (a count or NULL) as a number of threads.
thread_count <- function(n_jobs) {
  checking <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  if (process$is_worker) 1L else n_jobs %||% min(core_available_threads(), if (checking) 2L)
}

# Whether this process is running a task for another.
process <- list2env(list(is_worker = FALSE))

# The condition that says why a model cannot go native.
declined <- function(reason) {
  errorCondition(reason, class = "pfi_declined")
}

# How many of a forest's `votes` (rows by trees) are for each of `codes`.
count_votes <- function(votes, codes) {
  matrix(from_core(core_count_votes(votes, as.double(codes), nrow(votes))), nrow(votes))
}
