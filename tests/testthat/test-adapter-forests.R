train <- mixed_data(200)
test <- mixed_data(seed = 2)
gappy_train <- mixed_data(200, missing = TRUE)
gappy_test <- mixed_data(seed = 2, missing = TRUE)
on <- function(outcome) reformulate(mixed_features, outcome)
groups <- list(numbers = c("b", "a"), mixed = c("a", "f", "o"))

grow <- function(outcome, data = train, ...) {
  ranger::ranger(on(outcome), data, num.trees = 21, num.threads = 1, seed = 1, ...)
}

test_that("ranger needs no wrapper", {
  needs("ranger")
  own <- function(X) predict(model, X, num.threads = 1)$predictions
  model <- grow("y")
  expect_adapter(model, test, test$y, own, plain_mse, "native")
  model <- grow("three", probability = TRUE)
  expect_adapter(model, test, test$three, own, plain_log_loss, "native")
  model <- grow("two")
  expect_adapter(model, test, test$two, own, plain_error, "native")
})

test_that("ranger's variants are native", {
  needs("ranger")
  for (mode in c("order", "partition")) {
    expect_native(grow("y", respect.unordered.factors = mode), test, "y", features_groups = groups)
  }
  extra <- grow("y", splitrule = "extratrees")
  # Each engine warns that `o` cannot move within its own strata.
  expect_native(extra, test, "y", weights = test$b, strata = test$o) |>
    expect_warning(class = "pfi_warning_strata") |>
    expect_warning(class = "pfi_warning_strata")
  expect_native(grow("y", gappy_train), gappy_test, "y")
  expect_native(grow("y"), gappy_test, "y", n_permutations = 70)
  expect_native(grow("three"), test, "three", loss = c("accuracy", "balanced_accuracy"))
  expect_native(grow("two", probability = TRUE), test, "two", loss = c("brier", "auc", "accuracy"))
  expect_native(grow("three", probability = TRUE), test, "three", method = "predict")
  coded <- function(data) transform(data, two = as.integer(two == "no"))
  expect_native(grow("two", coded(train), probability = TRUE), coded(test), "two")
  unseen <- transform(test, f = replace(as.character(f), 1:20, "new"))
  expect_native(grow("y", respect.unordered.factors = "partition"), unseen, "y")
  partitioned <- grow("y", respect.unordered.factors = "partition")
  expect_engine(pfi_importance(partitioned, gappy_test, "y", n_permutations = 1), "predict")
})

test_that("randomForest needs no wrapper, and its variants are native", {
  needs("randomForest")
  withr::local_seed(1)
  forest <- function(...) randomForest::randomForest(..., ntree = 21)
  model <- forest(on("y"), train)
  expect_adapter(model, test, test$y, function(X) predict(model, X), plain_mse, "native")
  model <- forest(train[mixed_features], train$three)
  expect_adapter(
    model,
    test,
    test$three,
    function(X) predict(model, X, "prob"),
    plain_log_loss,
    "native"
  )
  expect_native(model, test, "three", loss = "error_rate", features_groups = groups)
  model <- forest(on("two"), train, cutoff = c(0.7, 0.3))
  expect_adapter(
    model,
    test,
    test$two,
    function(X) predict(model, X),
    plain_error,
    "native",
    loss = "error_rate"
  )
  expect_native(forest(on("y"), train, corr.bias = TRUE), gappy_test)
  expect_native(forest(unname(numeric_part(train)), train$y), unname(numeric_part(test)), test$y)
})

test_that("rpart needs no wrapper, and follows surrogates natively", {
  needs("rpart")
  tree <- function(formula, data = gappy_train, ...) {
    rpart::rpart(formula, data, cp = 0.001, xval = 0, ...)
  }
  model <- tree(on("y"))
  expect_adapter(
    model,
    gappy_test,
    gappy_test$y,
    function(X) predict(model, X),
    plain_mse,
    "native"
  )
  model <- tree(on("three"))
  expect_adapter(
    model,
    gappy_test,
    test$three,
    function(X) predict(model, X),
    plain_log_loss,
    "native"
  )
  for (usage in 0:2) {
    expect_native(tree(on("y"), usesurrogate = usage), gappy_test, features_groups = groups)
    expect_native(tree(on("two"), train, usesurrogate = usage), test)
  }
  model <- tree(on("two"), parms = list(loss = matrix(c(0, 4, 1, 0), 2)))
  expect_adapter(
    model,
    test,
    test$two,
    function(X) predict(model, X, type = "class"),
    plain_error,
    "native",
    loss = "error_rate"
  )
  expect_native(tree(count ~ a + log(b) + f, method = "poisson"), gappy_test)
})

test_that("a damaged forest is an error, not a crash", {
  needs("ranger", "randomForest", "rpart")
  withr::local_seed(1)
  looped <- outside <- short <- grow("y")
  looped$forest$child.nodeIDs[[1]][[1]][2] <- 1
  outside$forest$split.varIDs[[2]][1] <- 1e6
  short$forest$split.values[[3]] <- 1
  breiman <- randomForest::randomForest(on("y"), train, ntree = 3)
  breiman$forest$leftDaughter[1, 1] <- 1000000L
  tree <- rpart::rpart(on("y"), train)
  tree$splits <- tree$splits[1, , drop = FALSE]
  for (model in list(looped, outside, short, breiman, tree)) {
    expect_error(pfi_importance(model, test, "y"), "damaged", class = "pfi_error_model")
  }
})

test_that("a model that predicts otherwise than its trees goes through predict()", {
  needs("rpart")
  model <- rpart::rpart(on("y"), train)
  .S3method("predict", "pfi_test_shifted", function(object, newdata, ...) NextMethod() + newdata$a)
  # This one agrees with its trees on the untouched rows only.
  .S3method("predict", "pfi_test_paired", function(object, newdata, ...) {
    NextMethod() + !paste(newdata$a, newdata$b) %in% paste(test$a, test$b)
  })
  for (variant in c("pfi_test_shifted", "pfi_test_paired")) {
    changed <- structure(model, class = c(variant, "rpart"))
    expect_adapter(changed, test, test$y, function(X) predict(changed, X), plain_mse)
    expect_error(
      pfi_importance(changed, test, engine = "native"),
      "does not reproduce",
      class = "pfi_error_native"
    )
  }
})
