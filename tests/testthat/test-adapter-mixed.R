train <- subject_data()
test <- subject_data(2)
# Four of the subjects are new.
test$subject <- factor(chartr("ABCD", "WXYZ", test$subject))
three <- c("a", "b", "site")

quiet_fit <- function(code) suppressMessages(suppressWarnings(code))

own_mean <- function(model, ...) {
  function(X) predict(model, X, type = "response", allow.new.levels = TRUE, ...)
}

test_that("lme4's random slopes are native, for old subjects and new", {
  needs("lme4")
  train$clinic <- as.integer(train$subject) %% 4
  test$clinic <- as.integer(test$subject) %% 4
  formulas <- c(
    y ~ poly(a, 2) + site + (1 + b | subject),
    y ~ a + I(2 * a) + (b || subject) + (0 + site | clinic),
    y ~ a * b + site + (1 | clinic / subject) + (1 | site:subject)
  )
  for (formula in formulas) {
    model <- quiet_fit(lme4::lmer(formula, train))
    expect_library(model, test, test$y, three, own_mean(model))
    expect_own_score(mean(residuals(model)^2), model, train, engines = "native")
  }
  expect_knows_rows(model, train, test)
  expect_drops_missing(model, test)
  model <- lme4::lmer(y ~ . - subject + (1 | subject), train[c("subject", "y", three)])
  own <- function(X) own_mean(model)(X[c("subject", three)])
  expect_library(model, test, test$y, three, own)
})

test_that("a grouping column is scored only if asked for, and not needed without its effects", {
  needs("lme4")
  needs_glmmtmb()
  for (fit in list(lme4::lmer, glmmTMB::glmmTMB)) {
    model <- fit(y ~ a + site + (1 + b | subject), train)
    asked <- c("b", "subject")
    expect_library(model, test, test$y, asked, own_mean(model), features_groups = asked)
    fixed <- model_options(model, re.form = NA)
    X <- test[c("y", "a", "site")]
    own <- function(X) own_mean(model, re.form = NA)(cbind(X, test[c("b", "subject")]))
    expect_library(fixed, X, test$y, c("a", "site"), own)
    unseen <- transform(test, site = sub("p", "new", site))
    expect_error(run_briefly(model, unseen), "never saw", class = "pfi_error_column")
  }
  model <- lme4::lmer(y ~ a + (1 | site) + (0 + b | subject), train)
  some <- ~ (0 + b | subject)
  own <- own_mean(model, re.form = some)
  expect_library(
    model_options(model, re.form = some),
    test,
    test$y,
    c("a", "b"),
    own,
    engine = "predict"
  )
})

test_that("mixed models read classes, counts of successes, offsets and weights", {
  needs("lme4")
  needs_glmmtmb()
  for (fit in list(lme4::glmer, glmmTMB::glmmTMB)) {
    model <- quiet_fit(fit(two ~ a + b + (1 | subject), train, family = binomial))
    own <- function(X) as.vector(own_mean(model)(X))
    expect_library(model, test, test$two, c("a", "b"), own, plain_log_loss)
    expect_knows_rows(model, train, test)

    model <- quiet_fit(fit(cbind(count, misses) ~ a + (1 | subject), train, family = binomial))
    trials <- train$count + train$misses
    score <- weighted.mean((train$count / trials - fitted(model))^2, trials)
    expect_own_score(score, model, train, loss = "mse", engines = "native")

    model <- quiet_fit(fit(
      count ~ a + (1 | subject),
      train,
      family = poisson,
      offset = log(exposure),
      weights = misses,
      subset = site != "p"
    ))
    used <- train[train$site != "p", c("count", "a", "subject", "exposure")]
    score <- plain_mse(used$count, fitted(model))
    result <- expect_own_score(
      score,
      model,
      used,
      loss = "mse",
      engines = both_engines,
      tolerance = 1e-6
    )
    expect_identical(result$feature, "a")
  }
})

test_that("glmmTMB's mean allows for extra or missing zeros", {
  needs_glmmtmb()
  train$count[train$b > 1 | train$status == 0] <- 0
  check <- function(engine, features, ..., data = train) {
    model <- quiet_fit(glmmTMB::glmmTMB(count ~ a + (1 | subject), data, ...))
    expect_library(
      model,
      test,
      test$count,
      features,
      own_mean(model),
      engine = engine,
      loss = "mse"
    )
  }
  check("native", "a", family = glmmTMB::nbinom2, ziformula = ~1)
  check("predict", c("a", "b"), family = poisson, ziformula = ~b)
  check("predict", "a", family = glmmTMB::truncated_poisson, data = subset(train, count > 0))
})

test_that("gamm is scored by its smooth part", {
  needs("mgcv")
  random <- list(subject = ~1)
  model <- mgcv::gamm(y ~ s(a, k = 4) + b + site, random = random, data = train)
  expect_library(model, test, test$y, three, function(X) predict(model$gam, X))
  model <- quiet_fit(mgcv::gamm(
    event ~ s(a, k = 4),
    random,
    family = binomial,
    data = train,
    verbosePQL = FALSE
  ))
  own <- function(X) as.vector(predict(model$gam, X, type = "response"))
  expect_library(model, test, test$event, "a", own, plain_log_loss)
})
