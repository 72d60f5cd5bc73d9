data <- transform(mixed_data()[c("a", "b", "y")], y = y - mean(y))

# Runs `action` inside a predict call that Rust makes, which the first small calls are not.
inside_rust <- function(action, ...) {
  method <- function(estimator, X) {
    if (nrow(X) > nrow(data)) {
      action()
    }
    X$a
  }
  pfi_importance(NULL, data, "y", method = method, ...)
}

test_that("the user's conditions cross Rust unchanged", {
  own <- errorCondition("5% share, 10% sales, 20% sd %s%n {x}", class = "own_error", extra = 1)
  expect_identical(tryCatch(inside_rust(function() stop(own)), own_error = identity), own)
  expect_warning(inside_rust(function() warning("careful"), features_groups = "b"), "careful")
  expect_message(inside_rust(function() message("hello"), features_groups = "b"), "hello")
  expect_identical(
    withRestarts(inside_rust(function() invokeRestart("leave", 7)), leave = identity),
    7
  )
  calls <- 0
  failing <- function(y, prediction) if ((calls <<- calls + 1) > 5) stop(own) else y - prediction
  expect_error(inside_rust(function() NULL, loss = failing), class = "own_error")
})

test_that("a predict function may itself measure importance", {
  inner <- function() pfi_importance(lm(y ~ a, data), data, n_permutations = 2)
  expect_identical(
    inside_rust(inner, random_state = 1),
    inside_rust(function() NULL, random_state = 1)
  )
})

test_that("what a predict function keeps is never rewritten", {
  for (X in list(data[1:2], as.matrix(data[1:2]))) {
    kept <- copies <- list()
    keeping <- function(estimator, X) {
      kept[[length(kept) + 1]] <<- X
      copies[[length(copies) + 1]] <<- unserialize(serialize(X, NULL))
      X[, 1]
    }
    withr::with_options(
      list(pfi.memory_mb = 0.1),
      pfi_importance(NULL, X, data$y, method = keeping)
    )
    expect_gt(length(kept), 10)
    expect_identical(kept, copies)
  }
})

test_that("Ctrl-C and time limits stop a long native run", {
  skip_on_os("windows")
  needs("callr")
  started <- withr::local_tempfile()
  process <- in_new_process(run = callr::r_bg, started = started, function(started) {
    data <- data.frame(x = rnorm(5e5), y = rnorm(5e5))
    model <- lm(y ~ x, data)
    # This would take minutes.
    endless <- function() pfi::pfi_importance(model, data, loss = "mae", n_permutations = Inf)
    setTimeLimit(elapsed = 1, transient = TRUE)
    limited <- tryCatch(endless(), error = conditionMessage)
    file.create(started)
    c(limited, tryCatch(endless(), interrupt = function(condition) "interrupted"))
  })
  withr::defer(process$kill())
  deadline <- Sys.time() + 60
  while (!file.exists(started) && process$is_alive() && Sys.time() < deadline) {
    Sys.sleep(0.05)
  }
  Sys.sleep(1)
  process$interrupt()
  process$wait(20000)
  expect_identical(process$get_result(), c("reached elapsed time limit", "interrupted"))
})

test_that("a time limit stops MDA() inside a tree", {
  needs("ranger")
  tall <- friedman(4000)
  forest <- ranger::ranger(y ~ ., tall, num.trees = 1, keep.inbag = TRUE)
  # The one tree would take minutes.
  stopped <- in_new_process(
    forest = forest,
    tall = tall,
    run = function(...) callr::r(..., timeout = 60),
    function(forest, tall) {
      method <- pfi::MDA(forest, n_permutations = 1e6)
      setTimeLimit(elapsed = 1, transient = TRUE)
      tryCatch(pfi::importance(method, tall), error = conditionMessage)
    }
  )
  expect_identical(stopped, "reached elapsed time limit")
})

test_that("a forked child can run after its parent has", {
  skip_on_os("windows")
  score <- function() pfi_importance(lm(y ~ a + b, data), data, random_state = 1, n_jobs = 2)
  expected <- score()
  child <- parallel::mcparallel(score())
  expect_identical(parallel::mccollect(child, wait = FALSE, timeout = 30)[[1]], expected)
})

test_that("long runs show a progress bar", {
  withr::local_options(
    cli.progress_show_after = 0,
    cli.dynamic = FALSE,
    cli.progress_handlers_only = "cli"
  )
  expect_match(capture_messages(inside_rust(function() NULL)), "Scoring", all = FALSE)
})

test_that("the boundary survives a collection at every allocation", {
  skip_on_cran()
  runs <- function(data, torture) {
    # R's own code runs without torture, under which it would take minutes.
    start <- quote({
      spared <- function(part) {
        if (!is.function(part)) {
          return(part)
        }
        function(...) {
          gctorture(FALSE)
          value <- part(...)
          gctorture(TRUE)
          value
        }
      }
      job <- lapply(job, spared)
      engine <- lapply(engine, spared)
      control <- lapply(control, spared)
      compiler::enableJIT(0)
      on.exit(gctorture(FALSE))
      gctorture(TRUE)
      .Call(wrap__core_callback_importance, job, engine, control)
    })
    if (torture) {
      tortured <- asNamespace("pfi")$core_callback_importance
      body(tortured) <- start
      utils::assignInNamespace("core_callback_importance", tortured, "pfi")
    }
    losses <- list("mse", function(y, prediction) abs(y - prediction))
    pfi::pfi_importance(
      NULL,
      data,
      "y",
      loss = losses,
      method = function(estimator, X) X$a,
      features_groups = "a",
      n_permutations = 1,
      random_state = 1,
      keep_rows = TRUE
    )
  }
  # Collections are slow in this process, with all its packages.
  expect_identical(in_new_process(runs, data[1:6, ], TRUE), runs(data[1:6, ], FALSE))
})

test_that("importance() works beside ranger's and randomForest's in any load order", {
  needs("ranger", "randomForest")
  for (order in list(c("pfi", "ranger", "randomForest"), c("randomForest", "ranger", "pfi"))) {
    classes <- in_new_process(order = order, function(order) {
      for (package in setdiff(order, "pfi")) {
        suppressMessages(library(package, character.only = TRUE))
      }
      forests <- list(
        ranger = ranger(mpg ~ wt, mtcars, importance = "impurity"),
        randomForest = randomForest(mpg ~ wt, mtcars)
      )
      vapply(
        order,
        function(package) {
          generic <- getExportedValue(package, "importance")
          theirs <- if (package == "pfi") forests else forests[package]
          stopifnot(vapply(theirs, function(forest) generic(forest) > 0, TRUE))
          class(generic(pfi::PFI(forests$ranger), mtcars))[1]
        },
        ""
      )
    })
    expect_identical(unname(classes), rep("pfi_result", 3))
  }
})
