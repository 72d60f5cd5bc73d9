# The rules for labels, dates and times that no trip through a file shows.

towns <- c("Z\u00fcrich", "New York", "Bern")
town_text <- function(k) towns[ceiling(k / 4)]
town_factor <- function(k) factor(town_text(k), towns)

# `data` with `from` written as `to` in the column under test.
respell <- function(data, from, to) {
  text <- as.character(data$held)
  text <- c(to, text)[match(text, c(from, text))]
  data$held <- if (is.factor(data$held)) factor(text, unique(text)) else text
  data
}

misspellings <- list(
  case = c("Bern", "bern"),
  "trailing space" = c("Bern", "Bern "),
  "non-breaking space" = c("New York", "New\u00a0York"),
  "UTF-8 read as Latin-1" = c(towns[1], "Z\u00c3\u00bcrich"),
  "Latin-1 read as UTF-8" = c(towns[1], `Encoding<-`("Z\xfcrich", "UTF-8")),
  "combining mark" = c(towns[1], "Zu\u0308rich")
)

routes_for <- function(label, column) {
  family <- model_families[[label]]
  needs(family$packages)
  train <- held_data(column)
  scoring_routes(family$train(train), train)
}

assumed <- function(result) {
  grep("^Assumed", capture_output_lines(print(result), width = 200), value = TRUE)
}

expect_refused <- function(code, pattern, ...) {
  error <- expect_error(code, class = "pfi_error_column", ...)
  if (!is.null(error)) {
    expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
  }
}

for (label in names(model_families)) {
  family <- model_families[[label]]
  for (type in intersect(c("factor", "character"), family$columns)) {
    test_that(paste(label, "refuses misspelt or wholly unseen levels in a", type, "column"), {
      column <- if (type == "factor") town_factor else town_text
      routes <- routes_for(label, column)
      test <- held_data(column, seed = 2)
      if (type %in% family$forgets) {
        result <- despite_baseline(routes[["one call"]](respell(test, "Bern", "bern")))
        expect_match(assumed(result), 'levels of held were .*"bern"')
        routes[["one call"]] <- NULL
      }
      for (route in names(routes)) {
        score <- routes[[route]]
        # kernlab keeps any kind of space as a dot.
        is_dotted <- label == "kernlab" && route == "one call"
        for (pair in misspellings[!(is_dotted & names(misspellings) == "non-breaking space")]) {
          expect_refused(score(respell(test, pair[1], pair[2])), "held has .* the model knows")
        }
        expect_refused(
          score(respell(test, towns, c("p", "q", "r"))),
          "held has levels .* never saw"
        )
      }
    })
  }
}

test_that("a label in another declared encoding is the same label", {
  test <- held_data(town_text, seed = 2)
  latin <- transform(test, held = iconv(held, "UTF-8", "latin1"))
  for (score in routes_for("lm", town_factor)) {
    expect_identical(score(latin)$importance, score(test)$importance)
  }
})

test_that("other unseen levels are counted where the model can predict them", {
  test <- held_data(town_text, seed = 2)
  test$held[1:5] <- c("Oslo", "Oslo", "Oslo", "Rome", "Rome")
  for (label in c("ranger", "gbm", "workflows")) {
    for (score in routes_for(label, town_factor)) {
      expect_message(
        suppressWarnings(score(test)),
        "held has 2 levels that the model never saw, in 5 rows",
        class = "pfi_message_levels"
      )
    }
  }
  for (score in routes_for("lm", town_factor)) {
    expect_refused(score(test), 'held has levels "Oslo" and "Rome"')
  }
})

test_that("text is scored as the model's own predict() reads it", {
  test <- held_data(town_text, seed = 2)
  train <- held_data(town_text)
  own <- list(
    "randomForest by x and y" = function(model) predict(model, test[1:2]),
    workflows = function(model) predict(model, test)$.pred,
    mlr3 = function(model) model$predict_newdata(test)$response
  )
  for (label in names(own)) {
    needs(model_families[[label]]$packages)
    model <- model_families[[label]]$train(train)
    errors <- (test$outcome - own[[label]](model))^2
    routes <- scoring_routes(model, train)
    for (score in routes) {
      expect_equal(baseline_loss(score(test)), mean(errors))
    }
    # Text that is numbered afresh would shift when the first label is absent.
    kept <- test$held != "Bern"
    fewer <- importance(fit(PFI(model), train, "outcome"), test[kept, ], "outcome")
    expect_equal(baseline_loss(fewer), mean(errors[kept]))
  }
})

test_that("a wrapper that takes text checks it against the labels inside, or those fit() saw", {
  needs("workflows", "parsnip", "mlr3", "mlr3learners", "mlr3pipelines", "rpart")
  train <- held_data(town_text)
  task <- mlr3::as_task_regr(train, target = "outcome")
  is_text <- mlr3pipelines::selector_type("character")
  graph <- mlr3pipelines::concat_graphs(
    mlr3pipelines::po("colapply", applicator = as.factor, affect_columns = is_text),
    mlr3::lrn("regr.rpart")
  )
  routes <- c(
    scoring_routes(fit(workflows::workflow(outcome ~ ., parsnip::linear_reg()), train), train),
    scoring_routes(mlr3::lrn("regr.lm")$train(task), train),
    scoring_routes(mlr3::as_learner(graph)$train(task), train)["after fit()"]
  )
  for (score in routes) {
    expect_gt(max(score(train)$importance), 0)
    expect_refused(score(respell(train, "Bern", "bern")), 'held has "bern" where')
    expect_refused(score(respell(train, towns, c("p", "q", "r"))), "held has levels .* never saw")
  }
})

test_that("a labelled column is refused if both its codes and its labels are levels", {
  needs("haven")
  column <- function(k) factor(c(3, 1, 2)[ceiling(k / 4)], c(3, 1, 2))
  test <- held_data(column, seed = 2)
  labelled <- function(codes, labels) transform(test, held = haven::labelled(codes, labels))
  for (score in routes_for("lm", column)) {
    expect_refused(
      score(labelled(as.integer(test$held), c("3" = 1L, "1" = 2L, "2" = 3L))),
      "held .* labels, or its codes"
    )
    by_codes <- labelled(as.double(as.character(test$held)), c(few = 1, some = 2, many = 3))
    expect_identical(score(by_codes)$importance, score(test)$importance)
  }
})

test_that("kernlab's level without a dummy is told, and is never a misspelling", {
  needs("kernlab", "haven")
  with_side <- function(data) transform(data, side = factor(other > 0))
  train <- with_side(held_data(town_factor))
  test <- with_side(held_data(town_factor, seed = 2))
  model <- kernlab::ksvm(outcome ~ side + held, train, kpar = list(sigma = 0.3))
  routes <- scoring_routes(model, train)
  expect_match(assumed(routes[["one call"]](test)), "first level of held was .Z", all = FALSE)
  expect_length(assumed(routes[["after fit()"]](test)), 0)
  expect_refused(routes[["one call"]](respell(test, towns[-2], c("bern", "bern"))), '"bern" where')
  expect_refused(routes[["after fit()"]](respell(test, towns[1], "Oslo")), "Oslo")
  labelled <- transform(test, held = haven::labelled(as.integer(held), setNames(1:3, towns)))
  expect_refused(routes[["one call"]](labelled), "held .* labels, or its codes")
  expect_equal(routes[["after fit()"]](labelled)$importance, routes[["one call"]](test)$importance)
})

test_that("kernlab's labels are found without their punctuation, unless that makes them alike", {
  spaced <- routes_for("kernlab", town_factor)
  test <- held_data(town_text, seed = 2)
  result <- spaced[["one call"]](test)
  expect_match(assumed(result), '"New.York" of held stand for "New York"')
  expect_identical(result$importance, spaced[["after fit()"]](test)$importance)

  signs <- function(k) factor(ifelse(k > 6, ">6", "<6"), c(">6", "<6"))
  model <- model_families$kernlab$train(held_data(signs))
  alike <- scoring_routes(model, held_data(signs))
  test <- held_data(signs, seed = 2)
  expect_refused(alike[["one call"]](test), "held without their punctuation")
  expect_equal(
    baseline_loss(alike[["after fit()"]](transform(test, held = as.character(held)))),
    plain_mse(test$outcome, kernlab::predict(model, test))
  )
})

test_that("a date is read only from ISO text or from midnight", {
  test <- held_data(column_types$Date, seed = 2)
  score <- routes_for("lm", column_types$Date)[["one call"]]
  given <- function(values) score(transform(test, held = values))
  midnight <- as.POSIXct(format(test$held), "Asia/Tokyo")
  expect_identical(given(midnight)$importance, score(test)$importance)
  expect_refused(given(midnight + 60), "held as <Date>, but it is <POSIXct>")
  expect_refused(given(as.double(test$held)), "held as <Date>, but it is <numeric>")
  for (layout in c("%d-%m-%Y", "%m/%d/%Y", "%y-%m-%d", "%Y-%m-%d 12:00:00")) {
    expect_refused(given(format(test$held, layout)), "held as <Date>, but it is <character>")
  }
})

test_that("a time is read in the training zone, unless that takes a guess", {
  withr::local_timezone("Europe/Paris")
  test <- held_data(column_types$POSIXct, seed = 2)
  score <- routes_for("lm", column_types$POSIXct)[["one call"]]
  given <- function(values) score(transform(test, held = values))
  text <- format(test$held)
  for (values in list(text, .POSIXct(test$held, "Asia/Tokyo"))) {
    expect_identical(given(values)$importance, score(test)$importance)
  }
  expect_refused(given(.POSIXct(test$held, "UTC")), "held is <POSIXct> in UTC")
  # An hour that came twice, one that never came, and a zone that `strptime()` would ignore.
  for (odd in c("2021-11-07 01:30:00", "2021-03-14 02:30:00", "2021-03-01 10:30:00 +0900")) {
    expect_refused(given(replace(text, 1, odd)), "held as <POSIXct>, but it is <character>")
  }
})

test_that("a duration is converted to the training unit, or its unit is told", {
  test <- held_data(column_types$difftime, seed = 2)
  minutes <- test
  units(minutes$held) <- "mins"
  forest <- routes_for("ranger", column_types$difftime)
  for (score in c(routes_for("lm", column_types$difftime), forest["after fit()"])) {
    expect_equal(score(minutes)$importance, score(test)$importance)
    expect_length(assumed(score(minutes)), 0)
    expect_refused(
      score(transform(test, held = as.double(held))),
      "<difftime>, but it is <numeric>"
    )
  }
  expect_match(assumed(despite_baseline(forest[["one call"]](minutes))), "held was in mins")
})

test_that("a model that kept no type refuses a date for a time, and a time for a date", {
  days <- column_types$Date
  times <- function(k) as.POSIXct(format(days(k)), "UTC")
  for (label in c("ranger", "glmnet", "e1071")) {
    on_days <- routes_for(label, days)[["one call"]]
    on_times <- routes_for(label, times)[["one call"]]
    expect_match(assumed(on_days(held_data(days))), "held was <Date> in training")
    expect_match(assumed(on_times(held_data(times))), "held was <POSIXct> .* in UTC")
    expect_refused(on_days(held_data(times)), "held is <POSIXct>, .* trained on <Date>")
    expect_refused(on_times(held_data(days)), "held is <Date>, .* trained on <POSIXct>")
  }
})
