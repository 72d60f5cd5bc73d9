d <- outcome_data()
n <- nrow(d)
x <- as.matrix(d[c("a", "b")])

test_that("lm and its subclasses are scored by their residuals, on the formula's scale", {
  needs("MASS")
  models <- list(
    lm(log(y) ~ a + b, d),
    lm(scale(y) ~ a + b, d),
    lm(I(y / exposure) ~ a + b, d),
    aov(sqrt(y) ~ a + site, d),
    MASS::rlm(log(y) ~ a + b, d),
    MASS::rlm(log(y * exposure) ~ a + b + offset(log(exposure)), d)
  )
  for (model in models) {
    expect_own_score(mean(residuals(model)^2), model, d, engines = both_engines)
  }
  several <- lm(cbind(log(y), count) ~ a + b, d)
  expect_own_score(deviance(several) / n, several, d, engines = both_engines)
  weighted <- lm(y ~ a + b, d, weights = exposure)
  expect_own_score(deviance(weighted) / sum(d$exposure), weighted, d, weights = "exposure")
})

test_that("a glm's offset counts, however it was given", {
  models <- list(
    glm(count ~ a + b + offset(log(exposure)), poisson, d),
    glm(count ~ a + b, poisson, d, offset = log(exposure)),
    glm(count ~ a + b, quasipoisson, d, offset = log(exposure), model = FALSE),
    glm(count ~ a + b + offset(log(exposure) / 2), poisson, d, offset = log(exposure) / 2)
  )
  for (model in models) {
    result <- expect_own_score(
      deviance(model) / n,
      model,
      d[n:1, ],
      loss = "poisson_deviance",
      engines = both_engines
    )
    expect_setequal(result$feature, c("a", "b"))
  }
  hidden <- list(
    glm(count ~ a + b, poisson, d, offset = log(d$exposure)),
    do.call(glm, list(count ~ a + b, poisson, d, offset = log(d$exposure)))
  )
  shuffled <- transform(d, logged = log(exposure))[n:1, ]
  for (model in hidden) {
    expect_error(run_briefly(model, d), "Give `offset`", class = "pfi_error_offset")
    for (offset in list("logged", shuffled$logged, cbind(shuffled$logged))) {
      expect_own_score(
        deviance(model) / n,
        model,
        shuffled,
        loss = "poisson_deviance",
        offset = offset,
        engines = both_engines
      )
    }
  }
})

test_that("other families are scored by their deviance", {
  needs("MASS")
  gamma <- glm(y ~ a + b, Gamma("log"), d)
  expect_own_score(deviance(gamma) / n, gamma, d, loss = "gamma_deviance")
  spread <- transform(d, count = count * rep_len(c(1, 3), n))
  model <- MASS::glm.nb(count ~ a + b + offset(log(exposure)), spread)
  loss <- function(y, prediction) model$family$dev.resids(y, prediction, 1)
  expect_own_score(deviance(model) / n, model, spread, loss = loss)
})

test_that("a binomial glm's event is the one that it was fitted to", {
  reordered <- transform(d, two = factor(two, c("churn", "stay")))
  models <- list(
    glm(two ~ a + b, binomial, d),
    glm(two ~ a + b, binomial("probit"), d, model = FALSE),
    glm(event ~ a + b, binomial, d),
    glm(two == "stay" ~ a + b, binomial, d),
    glm(three ~ a + b, binomial, d)
  )
  for (model in models) {
    expect_own_score(deviance(model) / 2 / n, model, reordered, engines = both_engines)
  }
  trials <- glm(cbind(count, event + 1) ~ a + b, binomial, d)
  error <- weighted.mean(residuals(trials, "response")^2, weights(trials))
  expect_own_score(error, trials, d)
})

test_that("a level that a glm never saw is not taken for its first", {
  rest <- d[d$three != "c", ]
  models <- list(
    glm(three ~ a + b, binomial, rest, model = FALSE),
    glm(three ~ a + b, binomial, d, subset = three != "c", model = FALSE)
  )
  for (model in models) {
    expect_own_score(deviance(model) / 2 / nrow(rest), model, rest)
  }
})

test_that("rms's subclasses of other models have their own scores", {
  needs("rms")
  plain <- rms::ols(log(y) ~ a + b, d)
  expect_own_score(mean(residuals(plain)^2), plain, d)
  # A saved model would otherwise fall through to the method for lm.
  expect_identical(pfi_adapter(plain)$packages, "rms")
  timed <- rms::psm(survival::Surv(time, status) ~ a + b, d)
  same <- survival::survreg(survival::Surv(time, status) ~ a + b, d)
  expect_own_score(survival::concordance(same)$concordance, timed, d)
  logit <- rms::lrm(two ~ a + b, d)
  fitted <- function(model, X) predict(model, X, type = "fitted")
  expect_own_score(deviance(logit)[2] / 2 / n, logit, d[c("a", "b")], d$two, method = fitted)
})

test_that("mgcv's families with one predictor are scored by their deviance", {
  needs("mgcv")
  s <- mgcv::s
  data <- transform(d, share = plogis(log(y) - 1), count = count * rep_len(c(1, 3), n))
  models <- list(
    mgcv::gam(log(y) ~ s(a, k = 4) + b, data = data),
    mgcv::gam(y ~ s(a, k = 4) + b, mgcv::scat(), data),
    mgcv::gam(count ~ s(a, k = 4) + b, mgcv::nb(), data, offset = log(exposure)),
    mgcv::gam(count ~ a + b + offset(log(exposure)), mgcv::Tweedie(1.3, "log"), data),
    mgcv::bam(count ~ s(a, k = 4) + b + offset(log(exposure)), poisson, data)
  )
  for (model in models) {
    loss <- function(y, prediction) model$family$dev.resids(y, prediction, rep(1, length(y)))
    expect_own_score(deviance(model) / n, model, data, loss = loss, engines = both_engines)
  }
  # bam()'s own deviance leaves out an offset that was an argument.
  outside <- mgcv::bam(count ~ s(a, k = 4) + b, poisson, data, offset = log(exposure))
  expect_own_score(deviance(models[[5]]) / n, outside, data, loss = "poisson_deviance")
  shares <- mgcv::gam(share ~ a + b, mgcv::betar(), data)
  expect_own_score(mean(residuals(shares, "response")^2), shares, data)
  logit <- mgcv::gam(two ~ s(a, k = 4) + b, binomial, d)
  expect_own_score(deviance(logit) / 2 / n, logit, d, engines = both_engines)
  # Discretising rounds the training rows.
  coarse <- mgcv::bam(count ~ s(a, k = 4) + b, poisson, d, offset = log(exposure), discrete = TRUE)
  expect_own_score(deviance(coarse) / n, coarse, d, loss = "poisson_deviance", tolerance = 1e-3)
})

test_that("mgcv's families for classes are scored by their likelihood", {
  needs("mgcv")
  data <- transform(d, grade = as.integer(three), code = as.integer(three) - 1)
  models <- list(
    mgcv::gam(grade ~ a + b, mgcv::ocat(R = 3), data),
    mgcv::gam(grade ~ a + offset(b), mgcv::ocat(R = 3), data),
    mgcv::gam(grade ~ a, mgcv::ocat(R = 3), data, offset = b),
    mgcv::gam(list(code ~ a, ~ a + b), mgcv::multinom(K = 2), data),
    mgcv::gam(list(event ~ a + b), mgcv::multinom(K = 1), data)
  )
  for (model in models) {
    own <- if (model$family$family == "multinom") deviance(model) / 2 else -logLik(model)
    expect_own_score(own / n, model, data, tolerance = 1e-6)
  }
})

test_that("mgcv's other families are scored by their mean, or ask for `method`", {
  needs("mgcv")
  # twlss() finds its helpers only on the search path.
  withr::local_package("mgcv")
  inside <- mgcv::gam(count ~ a + offset(log(exposure)), mgcv::ziP(), d)
  outside <- mgcv::gam(count ~ a, mgcv::ziP(), d, offset = log(exposure))
  for (model in list(inside, outside)) {
    expect_own_score(mean(residuals(inside, "response")^2), model, d)
  }
  models <- list(
    mgcv::gam(list(log(y) ~ a, ~b), mgcv::gaulss(), d),
    mgcv::gam(list(y ~ a, ~b), mgcv::gammals(), d),
    mgcv::gam(list(count ~ a + offset(log(exposure)), ~b), mgcv::ziplss(), d),
    mgcv::gam(list(count ~ a, ~b, ~1), mgcv::twlss(), d)
  )
  for (model in models) {
    result <- expect_own_score(mean(residuals(model, "response")^2), model, d)
    expect_setequal(result$feature, c("a", "b"))
  }
  pair <- mgcv::gam(list(log(y) ~ a, count ~ b), mgcv::mvn(2), d)
  expect_own_score(colMeans(residuals(pair, "response")^2), pair, d)
  refused <- list(
    mgcv::gam(list(y ~ a, ~b), mgcv::gumbls(), d),
    mgcv::gam(list(y ~ a, ~b), mgcv::gaulss(), d, offset = exposure)
  )
  for (model in refused) {
    expect_error(run_briefly(model, d), "method = function", class = "pfi_error")
  }
})

test_that("options reach mgcv's predict()", {
  needs("mgcv")
  model <- mgcv::gam(y ~ s(a, k = 4) + s(b, k = 4), data = d)
  rest <- residuals(model) + predict(model, type = "terms")[, "s(b)"]
  result <- expect_own_score(mean(rest^2), model_options(model, exclude = "s(b)"), d)
  expect_equal(result$importance[result$feature == "b"], 0)
})

test_that("glmnet's families are scored by their deviance, with their offsets", {
  needs("glmnet")
  check <- function(y, family, loss, per, offset = NULL, engines = both_engines) {
    model <- glmnet::glmnet(x, y, family, offset = offset, lambda = 0.01)
    if (!is.null(offset)) {
      expect_error(run_briefly(model, x, y), class = "pfi_error_offset")
    }
    expect_own_score(
      deviance(model) / n / per,
      model,
      x,
      y,
      loss = loss,
      offset = offset,
      engines = engines,
      tolerance = 1e-6
    )
  }
  shift <- log(d$exposure)
  check(d$y, "gaussian", "mse", 1, shift)
  check(d$count, "poisson", "poisson_deviance", 1, shift)
  check(d$count, poisson(), "poisson_deviance", 1, shift)
  check(d$y, Gamma("log"), "gamma_deviance", 1)
  check(d$two, "binomial", NULL, 2, shift)
  check(d$event, "binomial", NULL, 2)
  check(d$two, binomial("probit"), NULL, 2)
  check(d$three, "multinomial", NULL, 2)
  check(d$two, "multinomial", NULL, 2, engines = "auto")
  check(d$three, "multinomial", NULL, 2, cbind(shift, 0, -shift), c("auto", "predict"))
  # A column for each class, of which the second is the event.
  check(cbind(no = 1 - d$event, yes = d$event), "binomial", NULL, 2)
  check(cbind(1 - d$event, d$event), "binomial", "log_loss", 2)
  check(stats::model.matrix(~ three - 1, d), "multinomial", NULL, 2)

  pair <- cbind(y = d$y, count = d$count)
  model <- glmnet::glmnet(x, pair, "mgaussian", lambda = 0.01)
  expect_equal(sum(baseline_loss(run_briefly(model, x, pair))), deviance(model) / n)
})

test_that("cv.glmnet is scored at the chosen penalty", {
  needs("glmnet")
  model <- glmnet::cv.glmnet(x, d$two, family = "binomial", foldid = rep_len(1:3, n), nlambda = 20)
  own <- function(...) glmnet::assess.glmnet(model, x, d$two, ...)
  losses <- c("error_rate", "auc")
  expect_own_score(c(own()$class, own()$auc), model, x, d$two, loss = losses)
  best <- model_options(model, s = "lambda.min")
  expect_own_score(deviance(model$glmnet.fit)[model$index[1]] / 2 / n, best, x, d$two)
})
