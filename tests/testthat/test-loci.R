data <- withr::with_seed(1, {
  a <- rnorm(400)
  data <- data.frame(a, b = a + rnorm(400), noise = rexp(400), f = factor(sample(3, 400, TRUE)))
  transform(data, y = 2 * a + (f == 2) + rexp(400))
})
train <- data[1:250, ]
test <- transform(data[251:400, ], y = y + 0.5)

alone <- function(names, data = train, ...) predict(lm(reformulate(names, "y"), data, ...), test)

test_that("it is the loss of the best constant for the training rows minus that of the refit", {
  fitted <- fit(LOCI(linear_learner, c("mse", "mae")), train, "y")
  result <- importance(fitted, test, "y")
  for (name in names(train)[1:4]) {
    squared <- (test$y - mean(train$y))^2 - (test$y - alone(name))^2
    absolute <- abs(test$y - quantile(train$y, 0.5, type = 1)) - abs(test$y - alone(name))
    own <- result[result$feature == name, ]
    expect_equal(own$importance, c(mean(squared), mean(absolute)))
    expect_equal(own$std_error, c(sd(squared), sd(absolute)) / sqrt(150))
  }
  expect_true(all(is.na(result$ratio)))
  expect_identical(
    importance(unserialize(serialize(fitted, NULL)), rev(test), "y")$importance,
    result$importance
  )
})

test_that("groups, weights and a loss written in R get their own constants", {
  weights <- rep(1:5, 50)
  cubed <- function(y, p) abs(y - p)^3
  method <- LOCI(linear_learner, list("mse", cubed), features_groups = list(both = c("b", "f")))
  result <- importance(fit(method, train, "y", weights = weights), test, "y")
  best <- optimize(function(p) sum(weights * cubed(train$y, p)), c(-5, 5), tol = 1e-9)$minimum
  own <- alone(c("b", "f"))
  expected <- c(
    plain_mse(test$y, weighted.mean(train$y, weights)) - plain_mse(test$y, own),
    mean(cubed(test$y, best) - cubed(test$y, own))
  )
  expect_equal(result$importance, expected, tolerance = 1e-6)
})

test_that("classes are compared with their training shares", {
  classes <- function(data) transform(data, y = factor(y > 1))
  learner <- function(X, y) glm(y ~ ., binomial, data.frame(X, y))
  result <- LOCI(learner, c("log_loss", "auc")) |>
    fit(classes(train), "y") |>
    importance(classes(test), "y")
  y <- classes(test)$y
  own <- predict(glm(y ~ b, binomial, classes(train)), test, type = "response")
  expected <- c(
    plain_log_loss(y, rep(mean(train$y > 1), 150)) - plain_log_loss(y, own),
    roc_auc_score(y, own) - 0.5
  )
  expect_equal(result$importance[result$feature == "b"], expected)
})

test_that("the test is of the covariance of outcome and refit, and finds a redundant feature", {
  result <- LOCI(linear_learner) |> fit(train, "y") |> importance(test, "y")
  products <- (test$y - mean(test$y)) * (alone("f") - mean(alone("f")))
  expect_equal(result$p_value[4], t.test(products, alternative = "greater")$p.value)
  folded <- loci_importance(linear_learner, data, "y", random_state = 1)
  expect_lt(max(folded$p_value[1:2]), 1e-6)
  expect_gt(folded$p_value[3], 0.05)
})

test_that("a workflow is refitted on each feature alone", {
  needs("workflows", "parsnip", "recipes")
  expected <- LOCI(linear_learner) |> fit(train, "y") |> importance(test, "y")
  for (preprocessor in list(y ~ ., recipes::recipe(y ~ ., train))) {
    result <- LOCI(workflows::workflow(preprocessor, parsnip::linear_reg())) |>
      fit(train) |>
      importance(test)
    expect_equal(result$importance, expected$importance)
  }
})

test_that("a fitted model or an offset is refused", {
  expect_error(LOCI(lm(y ~ a, train)), class = "pfi_error_learner")
  learner <- function(X, y, offset) lm(y ~ ., data.frame(X, y), offset = offset)
  expect_error(
    fit(LOCI(learner), train, "y", offset = "noise"),
    "constant",
    class = "pfi_error_offset"
  )
})
