#include "store/orders.h"

#include "base/number.h"

static bool fits(struct room room, int64_t count)
{
    return count == 0 || lanes_stretch(room.lanes, room.next, count).first <= room.limit - count;
}

int64_t orders_choose(struct orders orders, struct room room)
{
    const int64_t most = room.lanes == ALL_LANES ? INT64_MAX : LANE_BLOCK;
    int64_t total = 0;
    bool full = false;
    for (struct order *order = orders.list; order < orders.list + orders.count; order++) {
        if (order->state == ORDER_OPEN && room.read && !fits(room, order->count)) {
            order->state = ORDER_TOO_LARGE;
        }
        if (order->state == ORDER_OPEN) {
            full = full || total + order->count > most || !fits(room, total + order->count);
        }
        order->chosen = order->state == ORDER_OPEN && !full;
        total += order->chosen ? order->count : 0;
    }
    return total;
}

int64_t orders_fill(struct orders orders, int64_t first)
{
    for (struct order *order = orders.list; order < orders.list + orders.count; order++) {
        if (order->chosen && order->state == ORDER_OPEN) {
            order->state = ORDER_FILLED;
            order->first = first;
            first += order->count;
        }
    }
    return first;
}

bool orders_are_settled(struct orders orders)
{
    for (size_t i = 0; i < orders.count; i++) {
        if (orders.list[i].state == ORDER_OPEN) {
            return false;
        }
    }
    return true;
}
