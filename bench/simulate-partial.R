# How often LOCI, and CFI with a `conditioning_set`, reject a null feature.

two_learners <- learners[c("lm", "ranger")]
ways <- paste0(rep(names(two_learners), each = 2), c(", one split", ", five folds"))

# The rate at which `x3` is rejected, for each learner and way to split.
rejections <- function(method, draw, ...) {
  objects <- lapply(two_learners, method, features_groups = "x3", n_jobs = 1, ...)
  rejected <- replicate(samples, {
    train <- draw(500)
    test <- draw(500)
    sapply(objects, function(object) {
      split <- importance(fit(object, train, "y"), test, "y")
      c(split$p_value, importance_cv(object, train, "y")$p_value) < 0.05
    })
  })
  percent(rowMeans(rejected, dims = 2), ways)
}

# The outcome inherits the features' tails.
unrelated <- function(feature) function(rows) gaussian_data(rows, slopes, feature = feature)
designs <- list(
  "Gaussian" = unrelated(rnorm),
  "lognormal" = unrelated(rlnorm),
  "t3" = unrelated(function(count) rt(count, 3)),
  "two classes" = function(rows) with_outcome(gaussian_data(rows, slopes), two_classes)
)
report("LOCI: an independent feature rejected at 5%", designs, function(draw) {
  rejections(LOCI, draw)
})

# The set is `x1` and `x2`. Where the model lacks them, it leans on `x3` in their place.
given_set <- function(design, is_hidden) {
  blind <- function(learner) function(X, y) learner(X[c("x3", "x4", "x5")], y)
  method <- function(learner, ...) CFI(if (is_hidden) blind(learner) else learner, ...)
  list(method = method, draw = development_designs[[design]])
}
designs <- list(
  "0.9 x1" = given_set("0.9 x1", FALSE),
  "x1 x2" = given_set("x1 x2", FALSE),
  "0.9 x1, set outside the model" = given_set("0.9 x1", TRUE),
  "x1 x2, set outside the model" = given_set("x1 x2", TRUE)
)
report("conditioning_set: a null feature rejected at 5%", designs, function(design) {
  rejections(design$method, design$draw, conditioning_set = c("x1", "x2"))
})

# One split is cheaper, and lacks the folds' margin, so it gets more samples.
names(designs) <- paste0(names(designs), ", one split")
report("conditioning_set on more samples", designs, function(design) {
  objects <- lapply(
    two_learners,
    design$method,
    features_groups = "x3",
    n_jobs = 1,
    conditioning_set = c("x1", "x2")
  )
  rejected <- replicate(5 * samples, {
    train <- design$draw(500)
    test <- design$draw(500)
    sapply(objects, function(object) importance(fit(object, train, "y"), test, "y")$p_value < 0.05)
  })
  percent(rowMeans(rejected), names(objects))
})
