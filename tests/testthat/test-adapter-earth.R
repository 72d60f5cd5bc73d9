train <- subject_data()
test <- subject_data(2)
three <- c("a", "b", "site")

test_that("earth's products of hinges are native", {
  needs("earth")
  model <- fit_earth(y ~ a + exp(b) + site, train, degree = 2, linpreds = 1)
  expect_library(model, test, test$y, three, function(X) predict(model, X))
  expect_own_score(model$rss / 200, model, train)
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  expect_native(model, test, method_of = cfi_importance)

  model <- fit_earth(count ~ a + b + offset(log(exposure)), train, glm = list(family = poisson))
  expect_library(model, test, test$count, c("a", "b"), function(X) {
    predict(model, X, type = "response")
  })
  model <- fit_earth(y + count ~ a + b, train)
  expect_own_score(model$rss.per.response / 200, model, train, engines = both_engines)
})

test_that("earth without a formula matches columns and levels by name", {
  needs("earth")
  model <- fit_earth(as.matrix(train[1:2]), train$y, degree = 2)
  own <- function(X) predict(model, X)
  expect_library(model, as.matrix(test[1:2]), test$y, c("a", "b"), own, give_y = TRUE)
  more <- function(data) transform(data, high = b > 0, grade = ordered(misses))
  features <- c(three, "high", "grade")
  model <- fit_earth(more(train)[features], train$y + train$misses, degree = 2)
  X <- more(test)[features]
  expect_library(model, X, test$y + test$misses, features, own, give_y = TRUE)
  rest <- X$site != "p"
  y <- (test$y + test$misses)[rest]
  expect_own_score(plain_mse(y, own(X)[rest]), model, droplevels(X[rest, ]), y)
  X$site <- rep_len(c("p", "q", "new"), 200)
  expect_error(run_briefly(model, X, test$y), "new", class = "pfi_error_column")
})

test_that("earth has probabilities with a binomial glm, and otherwise only classes", {
  needs("earth")
  binary <- list(family = binomial)
  for (formula in c(two ~ a + b, event ~ a + b, three ~ a + b)) {
    y <- test[[formula[[2]]]]
    model <- fit_earth(formula, train, glm = binary, nk = 5)
    own <- function(X) {
      shares <- predict(model, X, type = "response")
      if (ncol(shares) == 1) shares else shares / rowSums(shares)
    }
    expect_library(model, test, y, c("a", "b"), own, plain_log_loss, loss = "log_loss")
    expect_knows_rows(model, train, test)
    for (model in c(list(model), if (is.factor(y)) list(fit_earth(formula, train)))) {
      own <- function(X) predict(model, X, type = "class", thresh = 0.3)
      tuned <- model_options(model, thresh = 0.3)
      expect_library(tuned, test, y, c("a", "b"), own, plain_error, loss = "error_rate")
    }
  }
  expect_error(
    run_briefly(model, test, loss = "log_loss"),
    "family = binomial",
    class = "pfi_error"
  )

  model <- fit_earth(cbind(count, misses) ~ a + b, train, glm = binary)
  trials <- test$count + test$misses
  errors <- (test$count / trials - predict(model, test, type = "response"))^2
  expect_own_score(weighted.mean(errors, trials), model, test, loss = "mse", engines = both_engines)
})
