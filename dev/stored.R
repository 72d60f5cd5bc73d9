# Saves objects and results in the current format, for every later version's tests to open.
# Run it once for each new format version, and never replace an earlier file.

library(pfi)

data <- transform(mtcars[c("mpg", "wt", "hp", "cyl", "am")], cyl = factor(cyl))
learner <- function(X, y) lm(y ~ ., data.frame(X, y))
model <- lm(mpg ~ ., data)
set.seed(1)
forest <- ranger::ranger(factor(am) ~ ., data, num.trees = 5, keep.inbag = TRUE)

methods <- list(
  PFI = PFI(model, list("mse", pinball_loss(0.9)), random_state = 1, statistical_test = "ttest"),
  CFI = fit(CFI(model, random_state = 1), data),
  relative = fit(CFI(model, random_state = 1, conditioning_set = "wt"), data),
  LOCO = fit(LOCO(learner, random_state = 1), data, "mpg"),
  LOCI = fit(LOCI(learner, random_state = 1), data, "mpg"),
  SAGE = SAGE(model, random_state = 1)
)
results <- c(
  lapply(methods, importance, data, "mpg", keep_rows = TRUE),
  list(
    cv = importance_cv(PFI(learner, random_state = 1), data, "mpg", 2),
    MDA = importance(MDA(forest, random_state = 1), data)
  )
)
stored <- list(data = data, methods = methods, results = results, tidied = lapply(results, tidy))
saveRDS(
  stored,
  sprintf("tests/testthat/fixtures/format-%d.rds", methods$PFI$format),
  compress = "xz"
)
