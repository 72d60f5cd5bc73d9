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
    if (Sys.getpid() != estimator$session) {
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
  svm_learner <- at_prompt(function(X, y) svm(X, y))
  model <- svm(y ~ ., data)
  runs <- function() {
    list(
      pfi_importance(model, data, n_permutations = 3, random_state = 1),
      cfi_importance(model, data, n_permutations = 3, random_state = 1),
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
