/* Silhouettes need every distance, so nothing is screened. Rows are sorted by cluster and laid out
 * as [band][column][place in the band]. A CPU takes a band of them through all the others at once,
 * and a card's thread takes one. */
#ifndef CLUSTER_SILHOUETTE_MATH_H
#define CLUSTER_SILHOUETTE_MATH_H

#include "column/view.h"
#include "primitives/gap_math.h"

enum { BAND_PLACES = 16 };

/* For all the ops. */
typedef struct silhouettes {
    point_set set;
    column_view labels;  /* numbers of clusters */
    const int32_t *rows; /* by place, as are the next three */
    uint64_t *clusters;
    double *cells;
    double *zero_gaps; /* for the cosine, what a row of zeros adds to its gaps */
    double *values;
    double *values_by_row;
    int64_t places;
    int64_t first; /* place of this run: a band's first */
    int64_t count;
    uint64_t *result;
} silhouettes;

typedef silhouettes key_clusters_args, lay_out_bands_args, find_silhouettes_args;

PORTABLE void key_clusters_row(const silhouettes *s, int64_t place)
{
    s->clusters[place] = (uint64_t)view_integer(&s->labels, s->rows[place]);
}

PORTABLE double *band_cells(const silhouettes *s, int64_t place)
{
    return s->cells + place / BAND_PLACES * BAND_PLACES * s->set.matrix.width + place % BAND_PLACES;
}

/* Over whole bands. Lane 0 counts the clusters. */
PORTABLE void lay_out_bands_row(const silhouettes *s, int64_t place, uint64_t *lanes)
{
    int32_t row = s->rows[MIN(place, s->places - 1)];
    for (int64_t column = 0; column < s->set.matrix.width; column++)
        band_cells(s, place)[column * BAND_PLACES] = point_cell(&s->set, row, (int32_t)column);
    s->zero_gaps[place] = side_of(&s->set, row).factor == 0;
    lanes[0] += place == 0 || (place < s->places && s->clusters[place] != s->clusters[place - 1]);
}

PORTABLE void add_distances(const silhouettes *s, risq_distance distance, int64_t first, int count,
                            int64_t other, double *sums)
{
    const double *own = band_cells(s, first), *others = band_cells(s, other);
    double gaps[BAND_PLACES];
    for (int i = 0; i < count; i++)
        gaps[i] = 0;
    for (int64_t column = 0; column < s->set.matrix.width; column++) {
        for (int i = 0; i < count; i++) {
            double difference = own[column * BAND_PLACES + i] - others[column * BAND_PLACES];
            gaps[i] += distance == RISQ_MANHATTAN ? fabs(difference) : difference * difference;
        }
    }
    for (int i = 0; distance == RISQ_COSINE && i < count; i++)
        gaps[i] += first + i == other ? 0 : s->zero_gaps[first + i] + s->zero_gaps[other];
    for (int i = 0; i < count; i++)
        sums[i] += distance_of_gap(distance, gaps[i]);
}

/* Of `count` places of one band. A row alone in its cluster gets 0. */
PORTABLE void score_places(const silhouettes *s, int64_t first, int count)
{
    double sums[BAND_PLACES], within[BAND_PLACES], nearest[BAND_PLACES];
    int real = (int)MIN(count, s->places - first);
    for (int i = 0; i < count; i++) {
        sums[i] = within[i] = 0;
        nearest[i] = INFINITY;
    }
    for (int64_t other = 0, size = 1; other < s->places; other++, size++) {
        if (s->set.distance == RISQ_EUCLIDEAN)
            add_distances(s, RISQ_EUCLIDEAN, first, count, other, sums);
        else if (s->set.distance == RISQ_COSINE)
            add_distances(s, RISQ_COSINE, first, count, other, sums);
        else
            add_distances(s, RISQ_MANHATTAN, first, count, other, sums);
        if (other + 1 < s->places && s->clusters[other + 1] == s->clusters[other])
            continue;
        for (int i = 0; i < count; i++) {
            if (i < real && s->clusters[first + i] == s->clusters[other])
                within[i] = size > 1 ? sums[i] / (double)(size - 1) : -1;
            else
                nearest[i] = MIN(nearest[i], sums[i] / (double)size);
            sums[i] = 0;
        }
        size = 0;
    }
    for (int i = 0; i < count && i < real; i++) {
        double larger = MAX(within[i], nearest[i]);
        s->values_by_row[s->rows[first + i]] = s->values[first + i] =
            within[i] < 0 || larger == 0 ? 0 : (nearest[i] - within[i]) / larger;
    }
}

PORTABLE void find_silhouettes_row(const silhouettes *s, int64_t item)
{
    score_places(s, s->first + item, 1);
}

#endif
