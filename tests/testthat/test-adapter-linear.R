train <- mixed_data(200)
test <- mixed_data(seed = 2)
response <- function(model, ...) function(X) as.vector(predict(model, X, type = "response", ...))

test_that("lm and glm need no wrapper", {
  model <- lm(y ~ a + b + k + f + o, train)
  expect_adapter(model, test, test$y, response(model), plain_mse, "native")
  model <- glm(two ~ a + b + k + f + o, binomial, train)
  expect_adapter(model, test, test$two, response(model), plain_log_loss, "native")
  top <- function(X) ifelse(response(model)(X) > 0.5, "yes", "no")
  expect_adapter(model, test, test$two, top, plain_error, "native", loss = "error_rate")
  hinge <- function(y, link) mean(pmax(0, 1 - ifelse(y == "yes", 1, -1) * link))
  expect_adapter(
    model,
    test,
    test$two,
    function(X) predict(model, X),
    hinge,
    "native",
    method = "decision_function"
  )
})

test_that("every link of the glm families is native", {
  families <- list(
    two = binomial("probit"),
    two = binomial("cloglog"),
    two = binomial("cauchit"),
    count = poisson(),
    count = quasipoisson("sqrt"),
    b = Gamma(),
    b = inverse.gaussian()
  )
  for (index in seq_along(families)) {
    formula <- reformulate(c("a", "f"), names(families)[index])
    expect_native(suppressWarnings(glm(formula, families[[index]], train)), test)
  }
})

test_that("splines, transformed terms and any contrasts are native", {
  degree <- 2
  expect_native(
    lm(y ~ poly(a, degree) + splines::ns(b, 3) + log(b) + factor(k) + I(a > 0), train),
    test
  )
  expect_native(lm(y ~ 0 + f + o + scale(a), train, contrasts = list(o = "contr.sum")), test)
  expect_native(lm(cbind(y, count) ~ a + f + poly(b, 2), train), test)
  train$copy <- train$a
  test$copy <- test$a
  suppressWarnings(expect_native(lm(y ~ a + copy + f, train), test))
  expect_native(
    lm(y ~ a + b + f, train),
    test,
    features_groups = list(g = c("f", "a"), h = c("a", "b"))
  )
})

test_that("interactions and terms that mix features are native", {
  model <- lm(y ~ a + b * f + I(k * as.integer(o)), train)
  expect_native(model, test, loss = c("mse", "mae"), keep_rows = TRUE)
  expect_adapter(model, test, test$y, response(model), plain_mse, "native")
})

test_that("only the features that an offset shares go through predict()", {
  model <- lm(y ~ a + b * f + k + offset(b * k), train)
  expect_native(
    model,
    test,
    engine = "native and predict",
    loss = c("mse", "mae"),
    keep_rows = TRUE
  )
  expect_adapter(
    model,
    test,
    test$y,
    response(model),
    plain_mse,
    "native and predict",
    features = c("a", "b", "k", "f")
  )
  expect_error(
    pfi_importance(lm(y ~ b + offset(log(b)), train), test, engine = "native"),
    class = "pfi_error_native"
  )
})

test_that("glmnet uses one penalty, for every family", {
  needs("glmnet")
  withr::local_seed(1)
  x <- numeric_part(train)
  X <- numeric_part(test)
  model <- glmnet::cv.glmnet(x, train$y)
  expect_adapter(model, X, test$y, response(model), plain_mse, "native")
  expect_adapter(
    model_options(model, s = "lambda.min"),
    X,
    test$y,
    response(model, s = "lambda.min"),
    plain_mse,
    "native"
  )
  model <- glmnet::glmnet(x, train$two, family = "binomial")
  expect_error(pfi_importance(model, X, test$two), "one must be chosen", class = "pfi_error_model")
  expect_adapter(
    model_options(model, s = 0.02),
    X,
    test$two,
    response(model, s = 0.02),
    plain_log_loss,
    "native"
  )
  expect_native(model_options(model, s = 0.02), X, test$two, method = "predict")
  model <- glmnet::glmnet(x, train$three, family = "multinomial", lambda = 0.02)
  expect_adapter(
    model,
    X,
    test$three,
    function(X) drop(predict(model, X, type = "response")),
    plain_log_loss,
    "native"
  )
  expect_native(model, X, test$three, loss = "hinge")
  expect_native(glmnet::glmnet(x, train$count, family = "poisson", lambda = 0.01), X, test$count)
  expect_native(
    glmnet::glmnet(x, train$two, family = binomial("probit"), lambda = 0.01),
    X,
    as.integer(test$two) - 1
  )
  outcomes <- c("y", "count")
  model <- glmnet::glmnet(x, as.matrix(train[outcomes]), family = "mgaussian", lambda = 0.1)
  expect_native(model, X, test[rev(outcomes)])
  with_offset <- glmnet::glmnet(x, train$y, offset = train$b, lambda = 0.1)
  expect_error(pfi_importance(with_offset, X, test$y), "offset", class = "pfi_error_offset")
})

test_that("mgcv's smooths are native, and both kinds of offset are applied", {
  needs("mgcv")
  model <- mgcv::gam(y ~ s(a) + s(b) + k + s(f, bs = "re") + o, data = train)
  expect_adapter(model, test, test$y, response(model), plain_mse, "native")
  model <- mgcv::gam(two ~ s(a) + s(b, by = f, k = 4) + k + o, binomial, train)
  expect_adapter(model, test, test$two, response(model), plain_log_loss, "native")
  inside <- mgcv::gam(count ~ s(a) + f + offset(log(b)), poisson, train)
  outside <- mgcv::gam(count ~ s(a) + f, poisson, train, offset = log(b))
  for (model in list(inside, outside)) {
    expect_adapter(
      model,
      test,
      test$count,
      response(inside),
      plain_mse,
      "native",
      features = c("a", "f"),
      tolerance = 1e-6
    )
  }
})

test_that("survival models are scored by concordance", {
  needs("survival")
  lung <- na.omit(survival::lung[c("time", "status", "age", "sex", "ph.ecog")])
  y <- survival::Surv(lung$time, lung$status)
  features <- c("age", "sex", "ph.ecog")
  formula <- survival::Surv(time, status) ~ age + sex + ph.ecog
  models <- list(survival::coxph(formula, lung), survival::survreg(formula, lung))
  for (index in 1:2) {
    discordance <- function(y, value) {
      -survival::concordance(y ~ value, reverse = index == 1)$concordance
    }
    permutations <- some_permutations(nrow(lung))
    result <- pfi_importance(models[[index]], lung, permutations = permutations)
    # The last bit of a product depends on the row's position, which must not break a tie.
    linear <- function(X) round(predict(models[[index]], X, type = "lp"), 10)
    expect_equal(
      result$importance,
      brute_force(linear, lung, y, discordance, permutations, features)
    )
    expect_error(
      pfi_importance(models[[index]], lung, "time"),
      "Surv",
      class = "pfi_error_argument"
    )
  }
})
