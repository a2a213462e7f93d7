def count(state):
    return {"count": len(state["tasks"])}
