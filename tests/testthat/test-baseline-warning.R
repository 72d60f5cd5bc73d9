train <- mixed_data(300)
test <- mixed_data(300, seed = 2)

warns <- function(code, pattern) expect_warning(code, pattern, class = "pfi_warning_baseline")
through <- function(predict, y, ...) {
  pfi_importance(
    NULL,
    test[c("a", "b")],
    y,
    method = function(m, X) predict(X),
    n_permutations = 1,
    ...
  )
}

test_that("a transformation or an offset that left no trace is warned of, whatever the loss", {
  logged <- lm(z ~ a + b, transform(train, z = log(exp(y / 3))))
  for (loss in c("mse", "mae", "r2")) {
    warns(pfi_importance(logged, test, exp(test$y / 3), loss = loss), "transformed outcome")
  }
  # So skewed that the squared error is hardly above the variance.
  warns(through(function(X) 1 + X$a, exp(1 + 1.5 * test$a + test$b / 4)), "far worse")
  rate <- glm(count ~ a + b, poisson, train)
  warns(pfi_importance(rate, test, 20 * test$count, loss = "poisson_deviance"), "offset")
  warns(through(function(X) plogis(X$a - 9), test$k > 1), "far worse")
})

test_that("a ranking clearly worse than chance is warned of", {
  needs("survival")
  warns(through(function(X) plogis(-X$a), test$two), "another order")
  warns(through(function(X) ifelse(X$a > 0, "no", "yes"), test$two), "chance")
  warns(through(function(X) cbind(X$a, 0, -X$a), test$three, loss = "hinge"), "chance")
  warns(through(function(X) 5 - X$a / 10, test$y), "chance")
  warns(through(function(X) X$a, survival::Surv(exp(test$y), test$k > 1)), "time, not risk")
})

test_that("good models and useless ones get no warning, on any loss", {
  needs("yardstick", "survival")
  counts <- glm(count ~ a + b + o, poisson, train)
  own <- list(pinball_loss(0.99), pinball_loss(0.01), function(y, prediction) prediction)
  expect_no_warning(pfi_importance(
    counts,
    test,
    loss = c(list("mse", "mae", "r2", "poisson_deviance"), own)
  ))
  # Trained on even classes and scored on a rare one.
  rare <- test[test$two == "no" | seq_len(300) <= 20, ]
  losses <- list("auc", "accuracy", "hinge", yardstick::spec, yardstick::sens, yardstick::pr_auc)
  expect_no_warning(
    result <- pfi_importance(glm(two ~ a + o, binomial, train), rare, loss = losses)
  )
  expect_no_match(capture_output(print(result[result$loss %in% c("spec", "pr_auc"), ])), "constant")
  withr::local_seed(1)
  for (rows in rep(c(5, 30, 300), 20)) {
    noise <- linear_data(2 * rows, c(0, 0))
    fitted <- seq_len(rows)
    expect_no_warning(pfi_importance(
      lm(y ~ x1, noise[fitted, ]),
      noise[-fitted, ],
      n_permutations = 1
    ))
  }
  expect_no_warning(through(function(X) X$b, survival::Surv(exp(test$a), test$k > 1)))
})

test_that("folds warn once", {
  shifted <- function(X, y) lm(y ~ ., data.frame(X, y = y + 20))
  expect_length(capture_warnings(importance_cv(PFI(shifted), train[c("a", "y")], "y")), 1)
})
