# Rscript peers.R TASK FOLDER [NUMBER...]: runs one R peer on FOLDER/view*.csv and labels.csv.
# It writes FOLDER/weights*.csv, and prints the processor seconds of one fit,
# and then the mean of fits on resamples.
arguments <- commandArgs(TRUE)
task <- arguments[1]
folder <- arguments[2]
numbers <- as.numeric(arguments[-(1:2)])
suppressMessages(library(if (startsWith(task, "pma")) "PMA" else "mixOmics", character.only = TRUE))

inside <- function(name) file.path(folder, name)
views <- lapply(sort(Sys.glob(inside("view*.csv"))), function(path) {
  view <- as.matrix(read.csv(path, header = FALSE))
  rownames(view) <- seq_len(nrow(view))
  view
})
names(views) <- paste0("view", seq_along(views))
labels <- if (file.exists(inside("labels.csv"))) factor(readLines(inside("labels.csv")))
design <- 0.1 * (1 - diag(length(views)))
per_view <- function(values) setNames(split(values, rep(seq_along(views), each = 2)), names(views))

seconds <- function(work, budget = 1) {
  times <- c()
  while (sum(times) < budget) times <- c(times, sum(system.time(work())[1:2]))
  cat(if (length(times) > 2) median(times) else min(times), "\n")
}
time_fits <- function(fit) {
  seconds(fit)
  whole <- list(views = views, labels = labels)
  count <- 0
  start <- sum(proc.time()[1:2])
  while (count < 3 || sum(proc.time()[1:2]) < start + 1) {
    rows <- sample(nrow(views[[1]]), replace = TRUE)
    views <<- lapply(whole$views, function(view) `rownames<-`(view[rows, ], seq_along(rows)))
    labels <<- whole$labels[rows]
    fit()
    count <- count + 1
  }
  cat((sum(proc.time()[1:2]) - start) / count, "\n")
}
save_weights <- function(weights) {
  for (m in seq_along(views)) {
    write.table(weights[[m]], inside(paste0("weights", m, ".csv")), sep = ",", row.names = FALSE,
                col.names = FALSE)
  }
}

if (task == "pma") {  # components, then each view's L1 bound
  bounds <- numbers[-1]
  fit <- function(...) {
    if (length(views) > 2) {
      return(MultiCCA(views, penalty = bounds, ncomponents = numbers[1], trace = FALSE, ...)$ws)
    }
    shares <- bounds / sqrt(sapply(views, ncol))
    CCA(views[[1]], views[[2]], "standard", "standard", shares[1], shares[2], K = numbers[1],
        trace = FALSE, ...)[c("u", "v")]
  }
  save_weights(fit(niter = 500))
  time_fits(fit)
} else if (task == "spls") {  # the columns to keep, per view and component
  keep <- per_view(numbers)
  fit <- function(...) spls(views[[1]], views[[2]], 2, "canonical", keep[[1]], keep[[2]], ...)
  save_weights(fit(tol = 1e-16, max.iter = 1000)$loadings)
  time_fits(fit)
} else if (task == "diablo") {  # likewise
  fit <- function(...) {
    block.splsda(views, labels, ncomp = 2, keepX = per_view(numbers), design = design, ...)
  }
  save_weights(fit(tol = 1e-16, max.iter = 1000)$loadings)
  time_fits(fit)
} else if (task == "tune") {  # the counts to try in each view
  suppressMessages(library(dplyr))  # mixOmics 6.3 calls its n() without importing it
  grid <- lapply(views, function(view) numbers)
  seconds(function() {
    tune.block.splsda(views, labels, ncomp = 2, test.keepX = grid, design = design, folds = 5,
                      dist = "centroids.dist", progressBar = FALSE)
  })
}
