/* What the options say about the loss and the metrics, checked and spelled out. */
#ifndef BOOST_OBJECTIVE_H
#define BOOST_OBJECTIVE_H

#include "boost/loss.h"
#include "core/numbers.h"
#include "metrics/targets.h"
#include "risq/boost.h"

extern const risq_option_table boost_option_table;

/* XGBoost's names, by risq_objective, ending with NULL. */
extern const char *const objective_names[RISQ_OBJECTIVE_CUSTOM + 2];

/* Its arrays are in the scope. */
typedef struct objective {
    const char *name;
    loss_function loss;
    link_function link;
    link_function judged_link; /* gives what the metrics see */
    const value_rule *labels;  /* NULL for any, and for classes */
    const char *usual_metric;
    int32_t outputs; /* 0 while it is for the labels to say */
    double positive_weight;
    double max_delta_step;
    real_list alphas;      /* on the host */
    real_list base_scores; /* as margins: none, one for all outputs, or one for each */
} objective;

link_function objective_link(const risq_boost_options *options);

/* Warns of an option that is set and that this objective has no use for. */
risq_status read_objective(risq_context *context, const risq_boost_options *options,
                           objective *read);

/* The margin that a link turns into `prediction`. Softmax has many, and keeps it as it is. */
double inverse_link(link_function link, double prediction);

/* Refuses labels that the objective cannot fit. Where they are classes and their number is not
 * known yet, it is found. */
risq_status check_labels(risq_context *context, objective *goal, const risq_column *labels,
                         const risq_column *weights);

typedef struct metric_list {
    const char **names;
    metric_choice *choices;
    int count;
} metric_list;

/* The metrics of eval_metric, in the scope. */
risq_status read_metrics(risq_context *context, const risq_boost_options *options,
                         const objective *goal, metric_list *read);

/* Refuses a metric that cannot judge the objective's outputs. */
risq_status check_metrics_apply(risq_context *context, const metric_list *metrics,
                                const objective *goal);

#endif
