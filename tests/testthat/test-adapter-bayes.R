holed <- function(seed) {
  data <- outcome_data(seed = seed)
  data$high <- data$b > 0
  data$a[1:5] <- NA
  data$site[4:9] <- NA
  data
}
train <- holed(1)
test <- holed(2)
# So far out that its density is zero, and the libraries put their threshold in its place.
test$b[10] <- 50
features <- c("a", "b", "site", "high", "count")

test_that("e1071's naive Bayes scores rows with missing values, as the library does", {
  needs("e1071")
  for (outcome in c("two", "three")) {
    model <- e1071::naiveBayes(train[features], train[[outcome]])
    own <- function(X) predict(model, X[features], "raw", threshold = 0.01, eps = 0.001)
    floored <- model_options(model, threshold = 0.01, eps = 0.001)
    expect_library(floored, test, test[[outcome]], features, own, plain_log_loss, give_y = TRUE)
  }
  expect_own_score(
    mean(predict(model, test) == test$three),
    model,
    test,
    test$three,
    loss = "accuracy"
  )
  expect_knows_rows(model, train, test, "three")
})

test_that("naivebayes's normal, kernel and Poisson densities are native", {
  needs("naivebayes")
  for (options in list(list(), list(usekernel = TRUE, laplace = 1), list(usepoisson = TRUE))) {
    model <- suppressWarnings(rlang::inject(naivebayes::naive_bayes(
      three ~ a + b + site + high + count,
      train,
      !!!options
    )))
    own <- function(X) predict(model, X[features], "prob")
    expect_library(model, test, test$three, features, own, plain_log_loss)
  }
  # A file reader may turn counts into doubles.
  expect_equal(run_briefly(model, transform(test, count = count + 0)), run_briefly(model, test))
  expect_knows_rows(model, train, test)
})

test_that("naivebayes's models of a matrix are native", {
  needs("naivebayes")
  counts <- function(data) cbind(count = data$count, event = data$event, status = data$status) + 0
  for (kind in c("gaussian", "bernoulli", "poisson", "nonparametric", "multinomial")) {
    prepare <- function(data) pmin(counts(data), if (kind == "bernoulli") 1 else Inf)
    fit <- getExportedValue("naivebayes", paste0(kind, "_naive_bayes"))
    model <- suppressWarnings(fit(prepare(train), train$three))
    own <- function(X) predict(model, X, "prob")
    X <- prepare(test)
    expect_library(model, X, test$three, colnames(X), own, plain_log_loss, give_y = TRUE)
  }
  needs("Matrix")
  expect_native(model, as_sparse(X), test$three)
})
