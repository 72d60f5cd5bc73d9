data <- mixed_data()
score <- function(formula, ...) pfi_importance(lm(formula, data), data, ..., random_state = 1)
result <- score(y ~ k + a + f, loss = c("mse", "r2"))
small <- score(y ~ a + k)
full <- score(y ~ a + k + f + o)

# The lines of an uncompressed PDF of what `code` draws.
drawn <- function(code) {
  file <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(file, code, compress = FALSE, useKerning = FALSE)
  lines <- readLines(file, warn = FALSE)
  lines[!grepl("Date", lines, useBytes = TRUE)]
}

expect_drawn <- function(lines, text) {
  expect_match(lines, text, fixed = TRUE, useBytes = TRUE, all = FALSE)
}

test_that("plots show sorted points with their intervals, in a panel for each loss", {
  needs("ggplot2")
  plot <- ggplot2::autoplot(result, top_n = 2)
  intervals <- ggplot2::layer_data(plot, 2)
  expect_identical(levels(plot$data$label), c("f", "a"))
  expect_setequal(intervals$xmin, result$conf_low[result$feature != "k"])
  expect_identical(nlevels(intervals$PANEL), 2L)
  lines <- drawn({
    before <- par("mar", "mfrow", "oma")
    plot(result, col = "red")
    expect_identical(par("mar", "mfrow", "oma"), before)
  })
  expect_drawn(lines, "(PFI: r2)")
  expect_drawn(lines, paste("baseline", signif(baseline_loss(result)[["mse"]], 3)))
})

test_that("models share an axis, with their baselines, unless their scales differ", {
  needs("ggplot2")
  both <- compare_importance(small = small, full = full)
  plot <- ggplot2::autoplot(both)
  points <- ggplot2::layer_data(plot, 3)
  expect_identical(nlevels(points$PANEL), 1L)
  expect_setequal(points$x, both$importance)
  expect_identical(anyDuplicated(points$y), 0L)
  expect_length(unique(points$colour), 2)
  baselines <- paste("baseline", signif(c(baseline_loss(small), baseline_loss(full)), 3))
  expect_identical(levels(plot$data$series), paste0(c("small (", "full ("), baselines, ")"))
  expect_drawn(drawn(plot(both)), baselines[2])

  given <- cfi_importance(lm(y ~ a + b, data), data, random_state = 1)
  panels <- ggplot2::autoplot(compare_importance(result, given, as_sobol(given)))$data
  expect_identical(as.integer(panels$panel), c(rep(1:2, 3), 1L, 1L, 3L, 3L))
  expect_match(levels(panels$panel)[1], paste("CFI 1", signif(baseline_loss(given), 3)))
})

test_that("a plot of ratios has their own intervals, and leaves out scores", {
  needs("ggplot2")
  expect_message(plot <- ggplot2::autoplot(result, type = "ratio"), "r2")
  expect_identical(ggplot2::layer_data(plot, 1)$xintercept, 1)
  expect_setequal(ggplot2::layer_data(plot, 2)$xmax, na.omit(result$ratio_high))
  expect_setequal(ggplot2::layer_data(plot, 3)$x, na.omit(result$ratio))
  expect_drawn(drawn(plot(full, type = "ratio")), "loss over the baseline")
  expect_error(plot(result[result$loss == "r2", ], type = "ratio"), class = "pfi_error_argument")
})

test_that("shares are of each model's positive total, whatever is shown", {
  needs("ggplot2")
  both <- compare_importance(small = small, full = full)
  both$importance <- c(3, 1, 6, -1, 2, 2)
  shares <- function(...) ggplot2::autoplot(both, ..., type = "share")$data
  expect_equal(shares()$importance, c(0.75, 0.25, 0.6, -0.1, 0.2, 0.2))
  expect_equal(shares(top_n = 1)$importance, c(0.75, 0.6))
  expect_true(all(is.na(shares()$conf_low)))
  both$importance <- 0
  expect_error(shares(), "positive")
})

test_that("each plot argument changes the picture, and any other is refused", {
  needs("ggplot2")
  plain <- drawn(plot(full, pch = 21))
  expect_identical(drawn(plot(full, pch = 21)), plain)
  styles <- list(col = 2, pch = 2, bg = 3, cex = 2, lwd = 4, lty = 3, xlim = c(0, 99))
  styles[c("main", "xlab", "ylab")] <- "text"
  expect_setequal(names(styles), style_names)
  for (name in names(styles)) {
    arguments <- c(list(full), modifyList(list(pch = 21), styles[name]))
    expect_false(identical(drawn(do.call(plot, arguments)), plain), label = name)
  }
  for (draw in list(plot, ggplot2::autoplot)) {
    expect_error(draw(full, topn = 2), "top_n", class = "pfi_error_argument")
    expect_error(draw(compare_importance(full), scale = TRUE), "scale")
    expect_error(draw(full, 2, "ratio"), "named")
    expect_error(draw(full, type = "ratios"), "Did you mean")
    expect_error(draw(full, ylim = 0:1), "ylim")
    expect_error(draw(full, over_time = TRUE), "several times")
  }
  expect_error(ggplot2::autoplot(full, col = "red"), "col")
})

test_that("a loss at several times is a line for each feature, on one axis for all models", {
  needs("ggplot2", "survival")
  times <- c(30, 90, 60)
  formula <- survival::Surv(time, status) ~ karno + age + celltype
  rows <- split(survival::veteran, seq_len(137) %% 2)
  models <- list(
    cox = survival::coxph(formula, rows[[1]]),
    aft = survival::survreg(formula, rows[[1]])
  )
  score <- function(model, loss = survival_brier_score(times)) {
    pfi_importance(model, rows[[2]], loss = loss, n_permutations = 3, random_state = 1)
  }
  both <- compare_importance(lapply(models, score))
  expect_identical(tidy(both)$eval_time, both$eval_time)
  plot <- ggplot2::autoplot(both)
  lines <- ggplot2::layer_data(plot, 3)
  expect_identical(nlevels(lines$PANEL), 2L)
  expect_setequal(paste(lines$x, lines$y), paste(both$eval_time, both$importance))
  expect_length(unique(lines$colour), 3)
  expect_setequal(ggplot2::layer_data(plot, 2)$ymax, both$conf_high)
  ranges <- lapply(ggplot2::ggplot_build(plot)$layout$panel_params, `[[`, "y.range")
  expect_identical(ranges[[1]], ranges[[2]])
  expect_drawn(drawn(plot(both, ylim = c(0, 1))), "(time)")
  expect_identical(nlevels(ggplot2::autoplot(both, over_time = FALSE)$data$panel), 3L)

  expect_no_warning(drawn(print(ggplot2::autoplot(both, type = "share"))))

  mixed <- score(models$cox, list(survival_brier_score(times), "c_index"))
  expect_message(ggplot2::autoplot(mixed), "c_index")
  expect_setequal(glance(mixed)$eval_time, c(times, NA))
})
