data <- mixed_data()
model <- lm(y ~ a + f, data)

refuses <- function(code, kind, pattern) {
  expect_error(code, pattern, class = paste0("pfi_error_", kind))
}

test_that("bad arguments name themselves, what was expected and what arrived", {
  refuses(PFI(model, n_repeats = 3), "argument", "n_repeats")
  refuses(PFI(model, "mse", "predict", 3), "argument", "named")
  refuses(pfi_importance(model, data, wieghts = 1), "argument", "wieghts")
  refuses(PFI(model, n_permutations = 0), "argument", "n_permutations.*whole number.*not 0")
  refuses(PFI(model, loss = "mes"), "argument", "loss.*mse")
  refuses(PFI(model, method = "proba"), "argument", "method")
  refuses(PFI(model, engine = "rust"), "argument", "engine")
  refuses(PFI(model, n_jobs = -1), "argument", "n_jobs")
  refuses(PFI(model, random_state = "a"), "argument", "random_state")
  refuses(PFI(model, features_groups = list("a")), "argument", "name")
  refuses(importance(model, data), "argument", "object")
})

test_that("bad data are refused with the cause", {
  refuses(pfi_importance(model, as.list(data)), "argument", "data frame")
  refuses(pfi_importance(model, data[1, ]), "data", "two rows")
  refuses(pfi_importance(model, data[-1]), "column", "needs column a")
  refuses(pfi_importance(model, data, "z"), "column", "no z")
  refuses(pfi_importance(model, data, 1:3), "length", "120 rows")
  refuses(pfi_importance(model, data, features_groups = "{z}"), "column", "\\{z\\}")
  refuses(pfi_importance(model, data, weights = -data$b), "argument", "negative")
  refuses(pfi_importance(model, data, strata = seq_len(120)), "argument", "strata")
  refuses(pfi_importance(model, transform(data, f = "new")), "column", "never saw")
  refuses(pfi_importance(model, transform(data, a = "1,5")), "column", "1,5")
  refuses(pfi_importance(model, cbind(data, a = 1)), "column", "several")
})

test_that("invalid permutations are refused", {
  valid <- some_permutations(120)
  for (invalid in list(
    valid - 1L,
    valid[-1, ],
    replace(valid, 1, valid[2]),
    replace(valid, 1, NA),
    1:120
  )) {
    refuses(pfi_importance(model, data, permutations = invalid), "argument", "permutations")
  }
  refuses(pfi_importance(model, data, permutations = valid, strata = "f"), "argument", "within")
})

test_that("bad predictions are refused", {
  through <- function(method) pfi_importance(NULL, data[c("a", "b")], data$a, method = method)
  refuses(through(function(estimator, X) 1:3), "prediction", "not 3")
  refuses(through(function(estimator, X) as.list(X$a)), "prediction", "list")
  refuses(through(function(estimator, X) X$a / 0), "prediction", "finite")
  refuses(
    through(function(estimator, X) if (nrow(X) > 120) X$a[-1] else X$a),
    "prediction",
    "each of"
  )
  seen <- function(X) paste(X$a, X$b) %in% paste(data$a, data$b)
  refuses(through(function(estimator, X) ifelse(seen(X), X$a, NaN)), "prediction", "Permuting a")
})

test_that("a call past a limit is refused at once, naming the argument", {
  refuses(PFI(model, n_permutations = 1e7), "argument", "n_permutations")
  tall <- vctrs::new_data_frame(list(a = seq_len(2e8)))
  refuses(pfi_importance(model, tall), "limit", "X.*100,000,000")
  wide <- matrix(0, 2, 1000)
  first <- function(estimator, X) X[, 1]
  refuses(
    pfi_importance(NULL, wide, 1:2, method = first, n_permutations = 1e6),
    "limit",
    "n_permutations"
  )
  long <- cbind(seq_len(2e5) + 0)
  refuses(
    pfi_importance(NULL, long, long[, 1], method = first, n_permutations = Inf),
    "limit",
    "n_permutations"
  )
})

test_that("errors blame the call that the user typed", {
  blamed <- function(code) rlang::call_name(conditionCall(rlang::catch_cnd(code, "error")))
  # Functions defined here would count as pfi's own.
  typed <- function(code) {
    blamed(eval(
      substitute(code),
      list(model = model, data = data, learner = linear_learner),
      globalenv()
    ))
  }
  expect_identical(typed(pfi::pfi_importance(model, data[-1])), "pfi_importance")
  expect_identical(typed(pfi::cfi_importance(model, data, n_permutations = 0)), "cfi_importance")
  expect_identical(typed(pfi::importance(pfi::PFI(model, "mes"), data)), "PFI")
  expect_identical(typed(pfi::PFI(model) |> pfi::fit(data, "z") |> pfi::importance(data)), "fit")
  expect_identical(
    typed(pfi::fit_importance(pfi::PFI(model), data, weights = -data$b)),
    "fit_importance"
  )
  expect_identical(
    typed(pfi::importance_cv(pfi::PFI(learner, "auc"), data[c(1, 6)], "y")),
    "importance_cv"
  )
  expect_identical(typed(pfi::tidy(pfi::pfi_importance(model, data), conf.level = 2)), "tidy")
  expect_identical(typed(print(pfi::pfi_importance(model, data), n = 0)), "print")
  expect_identical(typed(pfi::log_loss(1:2, c(NA, 1))), "log_loss")
})

test_that("common mistakes are told what to do", {
  needs("ranger", "glmnet")
  votes <- ranger::ranger(two ~ a, data, num.trees = 5)
  X <- numeric_part(data)
  exposed <- glmnet::glmnet(X, data$count, "poisson", offset = log(data$b), lambda = 0.1)
  expect_snapshot(error = TRUE, {
    pfi_importance(model, data, nsim = 10)
    pfi_importance(model, data, metric = "rmse", seed = 1)
    pfi_importance(model, train = data)
    PFI(model, B = 10)
    importance(PFI(model), data, wieghts = "b")
    fit_importance(PFI(model), data, keep_row = TRUE)
    PFI(model, loss = "logloss")
    model_options(votes, num.tree = 2)
    pfi_importance(votes, data, loss = "auc")
    pfi_importance(exposed, X, data$count)
    pfi_importance(lm(log(b) ~ a, data), data, "b")
  })
})
