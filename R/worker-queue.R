# Spreads tasks over mirai's daemons, if the user has set any.
#
# A runner is a function of this package that takes what all tasks share and returns
# `function(task)`. Each daemon is sent the shared part once, and builds the runner itself.

# The number of queues so far, which tells their tasks apart on a daemon.
queues <- list2env(list(opened = 0))

# A forked child shares its parent's sockets, and synchronous daemons are this very process.
has_daemons <- function() {
  is_fork <- .Platform$OS.type == "unix" &&
    isNamespaceLoaded("parallel") &&
    asNamespace("parallel")$isChild()
  !process$is_worker &&
    isNamespaceLoaded("mirai") &&
    !is_fork &&
    mirai::daemons_set() &&
    !isTRUE(mirai::nextget("sync"))
}

# A small piece of work that shows whether a daemon computes as this process does: `run(...)`.
new_probe <- function(run, ...) {
  list(run = run, arguments = list(...))
}

# Returns `submit(task)`, `collect(handle)`, and the `window` of tasks to keep under way.
# `code` comes from `user_code()`. The work stays here unless every daemon passes the `probe`.
# Whatever is outstanding is cancelled when `frame` exits.
task_queue <- function(runner, shared, code, probe, frame = parent.frame()) {
  here <- function() {
    list(window = 1, submit = do.call(runner, shared, quote = TRUE), collect = identity)
  }
  if (!has_daemons()) {
    return(here())
  }
  queues$opened <- queues$opened + 1
  key <- paste(Sys.getpid(), queues$opened)
  pending <- list()
  close <- function() {
    lapply(pending, mirai::stop_mirai)
    if (daemon_count() > 0) {
      do.call(mirai::everywhere, remote_call("forget_runner", key))
    }
  }
  withr::defer(close(), frame)
  setup <- list(
    key = key,
    runner = runner,
    shared = shared,
    probe = probe,
    needs = code_needs(code),
    options = options()[intersect(c("pfi.memory_mb", "contrasts", "na.action"), names(options()))]
  )
  pending <- unclass(send_setup(setup))
  expected <- run_probe(probe)
  answers <- lapply(pending, await)
  pending <- list()
  if (!daemons_agree(answers, expected)) {
    return(here())
  }
  list(
    window = 2 * daemon_count(),
    submit = function(task) {
      handle <- do.call(mirai::mirai, remote_call("run_task", key, task))
      pending <<- c(Filter(mirai::unresolved, pending), list(handle))
      handle
    },
    collect = function(handle) replay(await(handle))
  )
}

# Whether the daemons' `answers` to a probe are the `expected` one. A probe that fails here too
# shows nothing.
daemons_agree <- function(answers, expected) {
  differs <- function(answer) !isTRUE(all.equal(answer$value, expected$value, tolerance = 1e-12))
  answer <- if (is.null(expected$error)) Find(differs, answers)
  if (!is.null(answer)) {
    warn_pfi(
      "worker",
      "A mirai daemon does not reproduce this process's predictions, so the work stays here.",
      x = if (!is.null(answer$error)) "It failed with: {answer$error}",
      i = "Options and package versions can differ there: see {.fn mirai::everywhere}."
    )
  }
  is.null(answer)
}

# Calls `take(index, answer)` for each of `count` tasks, which `give(index)` submits.
run_queued <- function(queue, count, give, take) {
  handles <- vector("list", count)
  for (index in seq_len(count + queue$window - 1)) {
    if (index <= count) {
      handles[index] <- list(give(index))
    }
    done <- index - queue$window + 1
    if (done >= 1) {
      take(done, queue$collect(handles[[done]]))
      handles[done] <- list(NULL)
    }
  }
}

# `lapply()` over a runner's tasks, with a progress bar under `label`.
map_tasks <- function(tasks, runner, shared, label, code, probe) {
  queue <- task_queue(runner, shared, code, probe)
  progress <- progress_reporter(label)
  results <- stats::setNames(vector("list", length(tasks)), names(tasks))
  take <- function(index, answer) {
    results[index] <<- list(answer)
    progress(index / length(tasks))
  }
  run_queued(queue, length(tasks), function(index) queue$submit(tasks[[index]]), take)
  results
}

daemon_count <- function() {
  if (mirai::daemons_set()) mirai::info()[["connections"]] else 0
}

# mirai's arguments for calling this package's function `name` on the values in `...`.
remote_call <- function(name, ...) {
  mirai_arguments(
    rlang::new_function(alist(... = ), bquote(asNamespace("pfi")[[.(name)]](...))),
    ...
  )
}

# `action` travels without its environment.
mirai_arguments <- function(action, ...) {
  environment(action) <- baseenv()
  list(quote(do.call(action, arguments)), .args = list(action = action, arguments = list(...)))
}

# The set-up travels as bytes, so that namespaces are loaded before the objects that refer to them.
send_setup <- function(setup) {
  receive <- function(bytes, packages, libraries) {
    .libPaths(c(.libPaths(), libraries))
    lapply(packages, loadNamespace)
    asNamespace("pfi")$install_runner(unserialize(bytes))
  }
  libraries <- c(dirname(getNamespaceInfo("pfi", "path")), .libPaths())
  bytes <- serialize(setup, NULL, xdr = FALSE)
  do.call(
    mirai::everywhere,
    mirai_arguments(receive, bytes, c("pfi", setup$needs$packages), libraries)
  )
}

# Waits in short sleeps, which Ctrl-C and time limits can break.
await <- function(handle) {
  started <- checked <- proc.time()[[3]]
  while (mirai::unresolved(handle)) {
    now <- proc.time()[[3]]
    Sys.sleep(min(0.0005 + (now - started) / 50, 0.05))
    if (now - checked > 5) {
      checked <- now
      if (daemon_count() == 0) {
        stop_pfi(
          "worker",
          "No mirai daemon is connected. Start some, or call {.code mirai::daemons(0)}."
        )
      }
    }
  }
  outcome <- handle$data
  if (mirai::is_mirai_error(outcome)) {
    stop_pfi(
      "worker",
      "A mirai daemon could not take the work: {conditionMessage(outcome)}",
      i = "Each daemon needs pfi and the model's packages installed."
    )
  }
  if (mirai::is_error_value(outcome)) {
    stop_pfi("worker", "A mirai daemon stopped before it finished; it may have run out of memory.")
  }
  outcome
}

# Signals here what a task signalled on its daemon.
replay <- function(outcome) {
  for (condition in outcome$conditions) {
    if (inherits(condition, "warning")) warning(condition) else message(condition)
  }
  error <- outcome$error
  if (inherits(error, "pfi_error")) {
    error$call <- rlang::error_call(user_frame())
  }
  if (!is.null(error)) {
    stop(error)
  }
  outcome$value
}
