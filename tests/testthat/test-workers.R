skip_on_cran()
needs("mirai", "e1071")
data <- transform(friedman(200), y = x1 + y / 50 - 0.3)

local_daemons <- function(frame = parent.frame()) {
  mirai::daemons(2)
  withr::defer(mirai::daemons(0), frame)
  do.call(mirai::everywhere, c(mirai_arguments(package_loader()), .min = 2))[]
}

# A function as a user would write it at the prompt.
at_prompt <- function(code) rlang::set_env(code, globalenv())

on_daemon <- function(action) {
  method <- function(estimator, X) {
    # Only a batch has more rows than the data.
    if (Sys.getpid() != estimator$session && nrow(X) > 200) {
      estimator$action()
    }
    X$x1
  }
  pfi_importance(
    list(session = Sys.getpid(), action = at_prompt(action)),
    data,
    "y",
    method = at_prompt(method),
    features_groups = c("x1", "x2"),
    n_permutations = 2
  )
}

test_that("daemons give the results of a single process", {
  rlang::local_bindings(
    pfi_test_power = 2,
    .env = globalenv(),
    pfi_test_helper = at_prompt(function(x) x^pfi_test_power)
  )
  withr::local_package("e1071")
  # This kernel has no native form, so its predictions go to the daemons.
  svm_learner <- at_prompt(function(X, y) svm(X, y, kernel = "sigmoid", gamma = 0.02))
  train <- transform(friedman(200, seed = 2), y = x1 + y / 50 - 0.3)
  model <- svm(y ~ ., train, kernel = "sigmoid", gamma = 0.02)
  runs <- function() {
    list(
      pfi_importance(model, data, n_permutations = 3, random_state = 1),
      cfi_importance(model, data, n_permutations = 3, random_state = 1),
      sage_importance(model, data[1:30, ], n_orderings = 2, random_state = 1),
      pfi_importance(
        NULL,
        data,
        "y",
        random_state = 1,
        method = at_prompt(function(estimator, X) pfi_test_helper(X$x1))
      ),
      importance_cv(PFI(svm_learner, n_permutations = 2, random_state = 1), data, "y", 3),
      loco_importance(svm_learner, data, "y", random_state = 1)
    )
  }
  expected <- runs()
  local_daemons()
  before <- mirai::info()[["completed"]]
  expect_identical(runs(), expected)
  expect_gt(mirai::info()[["completed"]] - before, 25)
  left <- mirai::everywhere(c(
    length(asNamespace("pfi")$worker$runners),
    exists("pfi_test_power")
  ))[]
  expect_identical(unlist(left), rep(0L, 4))
})

test_that("work stays here unless the daemons reproduce this process's predictions", {
  withr::local_options(pfi_test_scale = 1)
  scaled <- at_prompt(function(estimator, X) X$x1 * getOption("pfi_test_scale", 3))
  failing <- at_prompt(function(estimator, X) X$x1 + 0 * log(getOption("pfi_test_scale")))
  learner <- at_prompt(function(X, y) {
    lm(y ~ ., data.frame(X, y = y * getOption("pfi_test_scale", 3)))
  })
  runs <- list(
    function() pfi_importance(NULL, data, "y", method = scaled, random_state = 1),
    function() pfi_importance(NULL, data, "y", method = failing, random_state = 1),
    function() importance_cv(PFI(learner, random_state = 1), data, "y", 2),
    function() importance(fit(LOCO(learner, random_state = 1), data, "y"), data, "y")
  )
  expected <- lapply(runs, function(run) run())
  local_daemons()
  for (index in seq_along(runs)) {
    expect_warning(result <- runs[[index]](), "stays here", class = "pfi_warning_worker")
    expect_identical(result, expected[[index]])
  }
})

test_that("adapters and helpers from the prompt reach the daemons, whose threads are put back", {
  needs("xgboost")
  rlang::local_bindings(
    pfi_test_slope = 1,
    pfi_test_helpers = list(scale = at_prompt(function(x) pfi_test_slope * x)),
    .env = globalenv()
  )
  .S3method(
    "pfi_adapter",
    "pfi_test_prompt",
    at_prompt(function(estimator, ...) {
      pfi::new_pfi_adapter(
        function(estimator, X) pfi_test_helpers$scale(X$x1),
        features = "x1",
        outcome = "y"
      )
    })
  )
  model <- structure(list(), class = "pfi_test_prompt")
  learner <- at_prompt(function(X, y) structure(list(), class = "pfi_test_prompt"))
  runs <- function() {
    list(
      pfi_importance(model, data, random_state = 1),
      importance_cv(PFI(learner, random_state = 1), data, "y", 2)
    )
  }
  expected <- runs()
  local_daemons()
  mirai::everywhere(xgboost::xgb.set.config(nthread = 2))[]
  expect_no_warning(expect_identical(runs(), expected))
  expect_equal(unlist(mirai::everywhere(xgboost::xgb.get.config()$nthread)[]), c(2, 2))
})

test_that("forks and synchronous daemons work in one process", {
  skip_on_os("windows")
  model <- lm(y ~ x1 + x2 + offset(x2 / 100), data)
  score <- function(...) pfi_importance(model, data, random_state = 1)
  expected <- score()
  expect_engine(expected, "native and predict")
  local_daemons()
  # mirai's garbage must not be left for the child, where its finalisers abort.
  gc()
  child <- parallel::mcparallel(score())
  expect_identical(parallel::mccollect(child, wait = FALSE, timeout = 30)[[1]], expected)
  mirai::daemons(sync = TRUE)
  expect_identical(score(), expected)
})

test_that("conditions come back, an interrupt cancels, and a dead daemon is an error", {
  local_daemons()
  expect_match(capture_warnings(on_daemon(function() warning("careful"))), "careful")
  expect_match(capture_messages(on_daemon(function() message("hello"))), "hello")
  expect_error(
    on_daemon(function() stop(errorCondition("5% {x}", class = "own"))),
    "5% \\{x\\}",
    class = "own"
  )

  setTimeLimit(elapsed = 1, transient = TRUE)
  expect_error(on_daemon(function() Sys.sleep(600)), "time limit")
  setTimeLimit()
  expect_true(mirai::mirai(TRUE, .timeout = 20000)[])

  expect_error(
    on_daemon(function() tools::pskill(Sys.getpid(), tools::SIGKILL)),
    class = "pfi_error_worker"
  )
})
