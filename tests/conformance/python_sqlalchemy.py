"""The SQLAlchemy recipe of docs/clients.md."""
import sys

from sqlalchemy import BigInteger, Column, String, create_engine, insert, select
from sqlalchemy.orm import Session, declarative_base

import leafd

leaf = leafd.Client(sys.argv[1], timeout=60)
Base = declarative_base()


class Order(Base):
    __tablename__ = "orders"
    id = Column(BigInteger, primary_key=True, autoincrement=False, default=leaf.tag("orders").next)
    item = Column(String)


engine = create_engine("sqlite://", future=True)
Base.metadata.create_all(engine)
with Session(engine) as session:
    leaf.tag("orders").next()  # so that the database's own numbering would not pass
    session.add(order := Order(item="one"))
    session.flush()
    assert order.id == 2
    session.execute(insert(Order), [{"item": "bulk"}] * 1000)
    assert session.scalars(select(Order.id).order_by(Order.id)).all() == list(range(2, 1003))
