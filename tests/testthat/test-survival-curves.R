train <- tied_survival(2)
d <- tied_survival(3, 40)

# Rows by times, from curves that are either columns or strata.
survfit_curves <- function(fit, times = horizons) {
  t(matrix(summary(fit, times = times, extend = TRUE)$surv, length(times)))
}

test_that("a Cox model's curves are those of survfit()", {
  local_survival()
  models <- list(
    coxph(Surv(time, status) ~ a + site, train),
    coxph(Surv(time, status) ~ a * b, train, weights = exposure, ties = "breslow"),
    coxph(Surv(time, status) ~ a + b, train, weights = exposure, y = FALSE),
    coxph(Surv(time, status) ~ a + offset(b / 2 + 3), train),
    coxph(Surv(time, status) ~ pspline(a, df = 2) + b, train),
    coxph(Surv(time, status) ~ a + b + strata(site), train),
    coxph(Surv(time, status) ~ a + offset(b) + strata(site), train, x = TRUE),
    coxph(Surv(time, status) ~ a + b + strata(event), train, x = TRUE),
    coxph(Surv(time, status) ~ a * strata(site) + b, train)
  )
  for (model in models) {
    expect_curves(survfit_curves(survfit(model, d, se.fit = FALSE)), model, d)
  }
  # The library finds the strata of new rows only if they are one variable.
  cells <- function(data) transform(data, cell = interaction(site, exposure > 2))
  same <- survfit(coxph(Surv(time, status) ~ a + strata(cell), cells(train)), cells(d))
  crossed <- c(
    Surv(time, status) ~ a + strata(site) + strata(exposure > 2),
    Surv(time, status) ~ a + strata(site, exposure > 2)
  )
  for (formula in crossed) {
    expect_curves(survfit_curves(same), coxph(formula, train), d)
  }
  # No event comes before the first of these times.
  times <- c(0, 5)
  expect_curves(survfit_curves(survfit(models[[1]], d), times), models[[1]], d, times = times)
  entered <- coxph(Surv(floor(time / 3), time, status) ~ a + b, train)
  expect_curves(survfit_curves(survfit(entered, d)), entered, d, Surv(d$time, d$status))
})

test_that("a stratum that is scored moves the curve", {
  local_survival()
  model <- coxph(Surv(time, status) ~ a + strata(site), train)
  run <- function(...) {
    run_briefly(model, d, loss = survival_brier_score(5), features_groups = c("a", "site"), ...)
  }
  expect_equal(run()$importance, run(engine = "predict")$importance)
  expect_true(all(run()$importance != 0))
})

test_that("strata are not taken from training data that have changed", {
  local_survival()
  changing <- train
  bare <- coxph(Surv(time, status) ~ a + strata(site), changing)
  kept <- coxph(Surv(time, status) ~ a + strata(site), changing, model = TRUE)
  expected <- survfit_curves(survfit(kept, d))
  changing$site <- rev(changing$site)
  expect_error(run_briefly(bare, d, loss = survival_brier_score(5)), "model = TRUE")
  expect_curves(expected, kept, d)
})

test_that("survreg's curves are those of its distribution", {
  local_survival()
  own <- function(model, scale = model$scale, offset = 0) {
    location <- predict(model, d, type = "lp") + offset
    1 - sapply(horizons, survival::psurvreg, location, scale, model$dist, model$parms)
  }
  for (dist in c("weibull", "exponential", "lognormal", "loglogistic", "gaussian", "t")) {
    model <- survreg(Surv(time, status) ~ a + site, train, dist = dist)
    expect_curves(own(model), model, d, engines = if (dist == "t") "auto" else both_engines)
  }
  model <- survreg(Surv(time, status) ~ a + offset(-b / 4), train)
  expect_curves(own(model, offset = -d$b / 4), model, d)
  model <- survreg(Surv(time, status) ~ a + strata(site), train)
  expect_curves(own(model, model$scale[d$site]), model, d, engines = "auto")
  model <- survreg(Surv(time, status) ~ a + strata(event), train)
  expect_curves(own(model, model$scale[d$event + 1]), model, d, engines = "auto")
})

test_that("flexsurv's curves and risks are its own", {
  local_survival()
  needs("flexsurv")
  fit <- function(...) flexsurv::flexsurvreg(..., data = train, hessian = FALSE)
  models <- list(
    fit(Surv(time, status) ~ a + site, dist = "weibull"),
    fit(Surv(time, status) ~ poly(a, 2), anc = list(sdlog = ~b), dist = "lnorm"),
    fit(Surv(time, status) ~ a + shape(b), dist = "gompertz"),
    flexsurv::flexsurvspline(Surv(time, status) ~ a + gamma1(b), data = train, k = 1)
  )
  for (model in models) {
    own <- summary(model, d, t = horizons, ci = FALSE, tidy = TRUE)$est
    expect_curves(t(matrix(own, 3)), model, d, engines = "auto")
  }
  same <- survreg(Surv(time, status) ~ a + site, train)
  expect_own_score(concordance(same, newdata = d)$concordance, models[[1]], d)
  expect_output(print(run_briefly(models[[1]], train)), "training rows")
})

test_that("glmnet has curves once it is given its training data", {
  local_survival()
  needs("glmnet")
  x <- as.matrix(train[c("a", "b")])
  y <- Surv(train$time, train$status)
  new_x <- as.matrix(d[c("a", "b")])
  new_y <- Surv(d$time, d$status)
  fit <- function(...) suppressWarnings(glmnet::glmnet(x, y, "cox", lambda = c(0.1, 0.01), ...))
  path <- fit()
  own <- survfit_curves(survfit(path, s = 0.05, x = x, y = y, newx = new_x))
  expect_curves(own, model_options(path, s = 0.05, x = x, y = y), d, new_y)

  shift <- as.integer(train$site) / 2
  weights <- train$exposure
  shifted <- suppressWarnings(glmnet::glmnet(x, y, "cox", weights, shift, lambda = 0.01))
  given <- list(x = x, y = y, weights = weights, offset = shift)
  own <- survfit(
    shifted,
    x = x,
    y = y,
    weights = weights,
    offset = shift,
    newx = new_x,
    newoffset = d$b
  )
  model <- do.call(model_options, c(list(shifted), given))
  expect_curves(survfit_curves(own), model, new_x, new_y, offset = d$b)

  run <- function(model, loss = survival_brier_score(5), ...) {
    run_briefly(model, new_x, new_y, loss = loss, ...)
  }
  expect_error(run(model_options(path, s = 0.05)), "no baseline hazard")
  expect_error(run(model_options(path, s = 0.05, x = new_x, y = new_y)), "trained on")
  expect_error(run(model_options(path, s = 0.05, x = x, y = rev(y))), "trained on")
  expect_error(
    run(model_options(shifted, x = x, y = y, offset = shift), offset = d$b),
    "trained on"
  )
  auc <- cumulative_dynamic_auc(horizons)
  expect_equal(
    run(model_options(path, s = 0.05), auc)$importance,
    run(model_options(path, s = 0.05, x = x, y = y), auc)$importance
  )
})

test_that("parsnip's censored models have curves, whether pfi knows their engine or not", {
  local_survival()
  needs("parsnip")
  own <- function(fit, X, times) {
    1 - sapply(times, survival::psurvreg, predict(fit, X, type = "lp"), fit$scale)
  }
  tables <- function(fit, X, times) {
    curves <- matrix(own(fit[["hidden"]] %||% fit, X, times), nrow(X))
    lapply(asplit(curves, 1), function(row) data.frame(.eval_time = times, .pred_survival = c(row)))
  }
  # The engines are in the censored package, so this registers one as that does.
  register <- function(setter, ...) {
    setter(model = "survival_reg", mode = "censored regression", eng = "weibull", ...)
  }
  register(parsnip::set_model_engine)
  fitter <- c(pkg = "survival", fun = "survreg")
  register(
    parsnip::set_fit,
    value = list(
      interface = "formula",
      protect = c("formula", "data"),
      func = fitter,
      defaults = list()
    )
  )
  register(
    parsnip::set_encoding,
    options = list(
      predictor_indicators = "none",
      compute_intercept = FALSE,
      remove_intercept = FALSE,
      allow_sparse_x = FALSE
    )
  )
  arguments <- list(tables, quote(list(object$fit, new_data, eval_time)))
  register(
    parsnip::set_pred,
    type = "survival",
    value = list(pre = NULL, post = NULL, func = c(fun = "do.call"), args = arguments)
  )
  model <- parsnip::fit(
    parsnip::survival_reg(engine = "weibull"),
    survival::Surv(time, status) ~ a + b,
    train
  )
  expected <- own(model$fit, d, horizons)
  expect_curves(expected, model, d)
  model$fit <- list(hidden = model$fit, terms = model$fit$terms)
  expect_curves(expected, model, d, engines = "auto")
})

test_that("a model whose curves cannot be known has none", {
  local_survival()
  needs("glmnet")
  brier <- survival_brier_score(5)
  model <- coxph(Surv(time, status) ~ a + b, train)
  class(model) <- c("rescaled_cox", class(model))
  .S3method("predict", "rescaled_cox", function(object, ...) 2 * NextMethod())
  expect_error(run_briefly(model, d, loss = brier), "method = function")

  x <- as.matrix(train[c("a", "b")])
  y <- glmnet::stratifySurv(Surv(train$time, train$status), train$site)
  path <- suppressWarnings(glmnet::glmnet(x, y, "cox", lambda = 0.01))
  expect_error(run_briefly(model_options(path, x = x, y = y), x, y, loss = brier), "stratum")
})
